"""Fills an empty installation with some of everything that Headwater stores."""

from urllib.parse import urlencode

from tests.release import events
from tests.release.client import Client, Request
from tests.support.installation import PASSWORD

ATLAS = "/api/atlas/v2"
EMAIL = "/Shop/shop/public/customers/email"
SALES = "/Warehouse/analytics/core/fact_sales"
REVENUE = "/Warehouse/analytics/marts/daily_revenue"
AUDIENCE = "/Warehouse/analytics/marts/newsletter_audience"
INVOICES = "/Billing/billing/invoices"
PARCELS = "/Carriers/parcels"
KPI = "custom_entity-kpi:churn"
ERP_DATABASE = "custom_erp-database:site::shop"
ERP_TABLE = "custom_erp-table:site::shop::sale"

BILLING_SQL = """\
CREATE TABLE invoices (id int, payer text, total numeric, phone text);
CREATE VIEW large_invoices AS SELECT id, payer, total * 2 AS doubled FROM invoices WHERE total > 9;
CREATE TABLE reminders (payer text);
INSERT INTO reminders SELECT payer FROM large_invoices;
INSERT INTO reminders SELEKT unreadable FROM (;
"""
SQL_OPTIONS = {"dialect": "postgres", "provider": "Billing", "schema": "billing"}
_FLEET = """\
path,type,description
/Fleet/garage,Schema,
/Fleet/garage/vans,Table,The vans.
/Fleet/garage/vans/plate,Column,
/Fleet/garage/vans/driver,Column,Who drives it.
/Fleet/garage/vans/seats,Column,
/Fleet/garage/trips,Table,
/Fleet/garage/trips/plate,Column,
"""
_BAD_LIST = "path,type\n/Post/office,Schema\n/Post/office/letters,Table\n,Table\n"

ATLAS_TYPES = {
    "enumDefs": [{"name": "grade", "elementDefs": [{"value": "A", "ordinal": 1}]}],
    "structDefs": [{"name": "window", "attributeDefs": [{"name": "hours", "typeName": "int"}]}],
    "classificationDefs": [
        {
            "name": "Regulated",
            "entityTypes": ["DataSet"],
            "attributeDefs": [{"name": "law", "description": "Which one.", "defaultValue": "none"}],
        }
    ],
    "entityDefs": [
        {
            "name": "topic",
            "description": "A stream of messages.",
            "superTypes": ["DataSet"],
            "attributeDefs": [
                {"name": "partitions", "typeName": "int", "isOptional": False},
                {"name": "key", "isUnique": True, "constraints": [{"type": "note"}]},
                {"name": "grade", "typeName": "grade"},
                {"name": "window", "typeName": "window"},
                {"name": "brokers", "typeName": "array<string>", "cardinality": "LIST"},
            ],
        },
        {"name": "cluster", "superTypes": ["Asset"]},
        {"name": "copier", "superTypes": ["Process"]},
    ],
    "relationshipDefs": [
        {
            "name": "cluster_topics",
            "relationshipCategory": "COMPOSITION",
            "propagateTags": "ONE_TO_TWO",
            "endDef1": {
                "type": "cluster",
                "name": "topics",
                "cardinality": "SET",
                "isContainer": True,
            },
            "endDef2": {"type": "topic", "name": "cluster"},
        }
    ],
    "businessMetadataDefs": [
        {
            "name": "Audit",
            "attributeDefs": [
                {"name": "auditor", "options": {"applicableEntityTypes": '["topic"]'}}
            ],
        }
    ],
}


def _atlas_entity(guid, type_name, name, **attributes):
    named = {"qualifiedName": f"{name}@main", "name": name}
    return {"guid": guid, "typeName": type_name, "attributes": named | attributes}


_IN_CLUSTER = {"relationshipAttributes": {"cluster": {"guid": "-1"}}}
_DETAILS = {"grade": "A", "window": {"hours": 6}, "brokers": ["one", "two"], "key": "id"}
ATLAS_ENTITIES = {
    "entities": [
        _atlas_entity("-1", "cluster", "brokers"),
        _atlas_entity("-2", "topic", "bookings", partitions=3, **_DETAILS) | _IN_CLUSTER,
        _atlas_entity("-3", "topic", "bookings_copy", partitions=1) | _IN_CLUSTER,
        _atlas_entity("-4", "copier", "mirror", inputs=[{"guid": "-2"}], outputs=[{"guid": "-3"}]),
    ]
}
_ATLAS_SEARCH = {
    "query": "bookings",
    "typeName": "topic",
    "classification": "Regulated",
    "includeSubTypes": False,
    "includeSubClassifications": False,
    "limit": 5,
    "sortBy": "name",
    "sortOrder": "DESCENDING",
    "attributes": ["partitions"],
    "entityFilters": {
        "condition": "OR",
        "criterion": [{"attributeName": "partitions", "operator": "gt", "attributeValue": 2}],
    },
    "tagFilters": {"attributeName": "law", "attributeValue": "GDPR"},
}


class EstateBuilder:
    """`build` gives the users' credentials, and the ids that later requests need."""

    def __init__(self, installation):
        self.installation = installation
        self.client = Client(installation, {})
        self.ids = {}

    def build(self):
        self.installation.serve("--demo", "--no-worker")
        worker = self.installation.start("worker")
        self.add_people()
        self.import_files()
        self.edit_by_hand()
        self.define_types()
        self.tag()
        self.report_runs()
        self.write_as_atlas()
        self.write_as_dataworks()
        self.fill_lake()
        self.grant()
        self.save_answers()
        self.leave_imports_undecided()
        worker.terminate()
        worker.wait()
        self.leave_work_waiting()
        self.fill_cache()
        self.note_ids()
        return {"credentials": self.client.credentials, "ids": self.ids}

    def add_people(self):
        for role in ("admin", "steward", "viewer"):
            self.installation.add_user(role, role)
            keys = self.installation.json("token", role, "--name", "laptop")
            self.client.credentials[role] = keys | {"password": PASSWORD}
        pipeline = {"user": "steward", "name": "pipeline", "reports_only": True, "days": 36_500}
        self.client.credentials["pipeline"] = self.post("tokens", pipeline)
        revoked = self.post("tokens", {"user": "admin", "name": "revoked"})
        self.api("DELETE", f"tokens/{revoked['id']}")
        self.client.credentials["revoked"] = revoked
        self.post("users", {"username": "leaver", "email": "l@example.org", "is_active": False})
        self.post("groups", {"name": "Readers", "members": ["viewer", "leaver"]})

    def import_files(self):
        self.ids["sql_import"] = self.upload("billing.sql", BILLING_SQL, **SQL_OPTIONS)
        self.client.wait_for_worker()
        self.ids["list_import"] = self.upload("fleet.csv", _FLEET)
        self.client.wait_for_worker()
        (self.installation.home.parent / "scheduled.csv").write_text(_BAD_LIST)
        self.installation.run("import", "scheduled.csv", status=2)

    def edit_by_hand(self):
        edit = {"description": "What customers *owe*.", "owner": "Finance"}
        options = [f"--{name}={value}" for name, value in edit.items()]
        self.installation.run("edit", INVOICES, *options)
        ledger = {"parent": "/Billing/billing", "name": "ledger/€", "type": "Table"}
        owners = {"properties": {"owner": ["Ada", "Ben"]}}
        self.ids["ledger"] = self.post("entities", ledger | owners)["id"]
        edge = {"start": EMAIL, "end": f"{INVOICES}/payer", "expression": "lower(x)"}
        self.ids["edge_revision"] = self.post("edges", edge)["revision"]
        plates = {"start": "/Fleet/garage/vans/plate", "end": "/Fleet/garage/trips/plate"}
        self.post("edges", plates)
        hidden = {
            "start": f"{INVOICES}/id",
            "end": "/Billing/billing/large_invoices/id",
            "reason": "The ids are made anew.",
        }
        self.api("DELETE", f"edges?{urlencode(hidden)}")
        self.post("renames", {"entity": "/Billing/billing/reminders", "name": "dunning"})
        mistake = self.post("edges", {"start": SALES, "end": INVOICES, "kind": "FILTER"})
        self.post(f"revisions/{mistake['revision']}/undo")
        self.ids["removed"] = self.post("entities", ledger | {"name": "typo"})["id"]
        self.api("DELETE", f"entities/{self.ids['removed']}")
        term = self.post("terms", {"name": "Payer", "definition": "Who pays an invoice."})
        self.post(f"terms/{term['id']}/ties", {"entity": f"{INVOICES}/payer"})
        self.ids["term"] = term["id"]

    def define_types(self):
        stage = {"name": "stage", "kind": "enum", "options": ["trial", "live"], "required": True}
        model = {"name": "Model", "role": "dataset", "attributes": [stage]}
        self.ids["type"] = self.post("types", model)["id"]
        review = {"name": "Reviewed", "kind": "text", "types": ["Model", "Table"]}
        self.ids["attribute"] = self.post("attributes", review)["id"]
        properties = {"stage": "live", "Reviewed": "2025-01-31"}
        scorer = {"parent": "/Billing/billing", "name": "scorer", "type": "Model"}
        self.post("entities", scorer | {"properties": properties})

    def tag(self):
        years = {"name": "years", "kind": "int"}
        retained = {"name": "Retained", "parent": "Confidential", "attributes": [years]}
        self.ids["tag"] = self.post("tags", retained | {"colour": "teal"})["id"]
        terms = {
            "valid_from": "2020-01-01",
            "valid_until": "2999-01-01",
            "attributes": {"years": 7},
        }
        self.post("assignments", {"entity": f"{INVOICES}/total", "tag": "Retained"} | terms)
        self.post("assignments", {"entity": SALES, "tag": "Retained", "propagates": False})
        self.post("assignments", {"entity": "/Fleet/garage/vans/plate", "tag": "Retained"})
        self.post("assignments", {"entity": "/Fleet/garage/vans/driver", "tag": "Name"})
        block = {
            "entity": "/Billing/billing/large_invoices/payer",
            "start": f"{INVOICES}/payer",
            "origin": EMAIL,
            "tag": "Email",
            "reason": "It is hashed here.",
        }
        self.post("blocks", block)
        suggested = self.api("GET", "suggestions")["results"][0]
        rejected = {"entity": suggested["path"], "tag": suggested["tag"]}
        self.post("suggestions", {"accept": False, "suggestions": [rejected]})

    def report_runs(self):
        self.post("aliases", {"namespace": events.ALIASED, "path": "/Warehouse"})
        earlier = self.provider_paths()
        for event in events.EVENTS:
            self.api("POST", "lineage", event, user="pipeline")
            self.client.wait_for_worker()
        self.api("POST", "field-operations", events.FIELD_OPERATIONS, user="pipeline")
        self.client.wait_for_worker()
        self.ids["run_providers"] = sorted(self.provider_paths() - earlier)

    def write_as_atlas(self):
        self.atlas("types/typedefs", ATLAS_TYPES)
        guids = self.atlas("entity/bulk", ATLAS_ENTITIES)["guidAssignments"]
        topic = f"entity/guid/{guids['-2']}"
        regulated = {"typeName": "Regulated", "attributes": {"law": "GDPR"}, "propagate": True}
        self.atlas(f"{topic}/classifications", [regulated])
        self.atlas(f"{topic}/labels", ["hot", "shared"])
        self.atlas(f"{topic}/businessmetadata", {"Audit": {"auditor": "Ada"}})
        self.atlas("search/saved", {"name": "regulated", "searchParameters": _ATLAS_SEARCH})
        lineage = self.send("atlas", f"{ATLAS}/lineage/{guids['-2']}")
        found = self.send("atlas", f"{ATLAS}/search/basic?query=daily_revenue&typeName=Table,View")
        self.ids["revenue_guid"] = found["entities"][0]["guid"]
        self.ids["topic_guid"] = guids["-2"]
        self.ids["guids"] = list(guids.values())
        self.ids["relationship_guid"] = lineage["relations"][0]["relationshipId"]

    def write_as_dataworks(self):
        unit = {"Name": "unit", "Type": "ENUM", "AllowedValues": ["percent"], "IsOptional": False}
        self.dataworks("CreateMetaEntityDef", Name="kpi", DisplayName="KPI", AttributeDefs=[unit])
        self.dataworks("CreateMetaEntityDef", Name="erp-table", DisplayName="ERP", Extend="TABLE")
        self.dataworks(
            "CreateCustomAttribute",
            Id="custom-attribute:zone",
            Type="ENUM",
            DisplayName="Zone",
            ValueEnums="raw,clean",
            EntityTypes="*-table",
        )
        columns = [{"name": "amount", "type": "int", "comment": "In cents."}]
        entities = [
            ("custom_entity-kpi", "churn", {"unit": "percent"}),
            ("custom_erp-database", "shop", {"parentMetaEntityId": "custom_erp:site"}),
            ("custom_erp-table", "sale", {"parentMetaEntityId": ERP_DATABASE, "columns": columns}),
        ]
        for kind, name, attributes in entities:
            entity = {"EntityType": kind, "Name": name, "Comment": "New.", "Attributes": attributes}
            (result,) = self.dataworks("BatchCreateMetaEntities", Entities=[entity])["Results"]
            assert result["Success"], result
        self.dataworks(
            "UpdateTableBusinessMetadata",
            Id=ERP_TABLE,
            Readme="All sales.",
            CustomAttributes={"zone": ["raw"]},
        )
        self.ids["dataworks_link"] = self.dataworks(
            "CreateLineageRelationship",
            SrcEntity={"Id": ERP_TABLE},
            DstEntity={"Id": KPI},
            Task={"Id": "count", "Type": "custom-sql", "Attributes": {"sql": "count(*)"}},
        )["Id"]

    def fill_lake(self):
        asset = {
            "name": "parcels_north_20250301.csv",
            "rows": 12,
            "notes": "Sent twice.",
            "parts": [{"name": "part-0", "byte_size": 512}],
        }
        self.ids["asset"] = self.post("assets", asset)["id"]
        self.post("deployments", {"entity": PARCELS})
        self.post("deployments", {"entity": "/Carriers/damaged_parcels"})

    def grant(self):
        unit = {
            "name": "Logistics",
            "description": "Parcels.",
            "providers": ["Carriers", "booking"],
        }
        self.ids["unit"] = self.post("storage-units", unit)["id"]
        self.post("grants", {"holder": "Readers", "path": "unit:Logistics"})
        self.post("grants", {"holder": "viewer", "path": "/Warehouse/analytics/marts"})
        self.post("grants", {"holder": "viewer", "path": "/Shop/shop/public/customers"})
        self.post("grants", {"holder": "viewer", "path": INVOICES})

    def save_answers(self):
        self.ids["report"] = self.save_report(
            entity=self.id_of(f"{REVENUE}/margin_eur"),
            direction="upstream",
            depth=4,
            effect="direct",
            provider="Warehouse",
        )
        search = {"q": "email type:Column", "name": "Email columns", "shared": "on"}
        self.send("page", "/searches", method="POST", body=search)
        self.ids["export"] = self.post("exports", {"provider": "Billing"})["id"]
        self.ids["viewer_export"] = self.api("POST", "exports", {}, user="viewer")["id"]
        self.client.wait_for_worker()

    def leave_imports_undecided(self):
        renamed = _FLEET.replace("vans/driver", "vans/drivers")
        changed = renamed.replace("The vans.", "Our vans.")
        self.ids["preview"] = self.upload("fleet.csv", changed, dry_run=True)
        first = BILLING_SQL.splitlines()[0]
        self.ids["large_preview"] = self.upload("billing.sql", first, dry_run=True, **SQL_OPTIONS)
        self.ids["refused_import"] = self.upload("post.csv", _BAD_LIST, headers=True)
        self.client.wait_for_worker()

    def leave_work_waiting(self):
        self.ids["waiting_import"] = self.upload(
            "payroll.txt",
            "CREATE TABLE [pay] (amount int); SELECT TOP 5 amount INTO top_pay FROM [pay];",
            source="payroll",
            add=True,
            format="sql",
            encoding="utf-8",
            dialect="tsql",
            provider="Payroll",
            schema="hr",
        )
        export = {"provider": "Nightly loads", "headers": False, "source_code": False}
        self.ids["waiting_export"] = self.post("exports", export)["id"]
        self.ids["waiting_report"] = self.save_report(entity=self.id_of(EMAIL))
        self.api("POST", "lineage", events.WAITING_EVENT, user="pipeline")

    def fill_cache(self):
        self.installation.run("impact", EMAIL)
        self.installation.run("search", "email")

    def note_ids(self):
        paths = {
            "email": EMAIL,
            "sales": SALES,
            "revenue": REVENUE,
            "invoices": INVOICES,
            "view": "/Billing/billing/large_invoices",
            "parcels": PARCELS,
            "renamed": "/Billing/billing/dunning",
            "job": "/airflow/hash_visitors",
            "prices": "/booking/prices",
            "script": "/Nightly loads/marts/daily_revenue.sql",
        }
        self.ids |= {name: self.id_of(path) for name, path in paths.items()}
        self.ids["revision"] = self.api("GET", "revisions")["total"]
        self.ids["entities"] = [each["id"] for each in self.api("GET", "providers")["results"]]
        for parent in self.ids["entities"]:  # the list grows until it holds the whole tree
            children = self.api("GET", f"entities/{parent}")["children"]
            self.ids["entities"] += [child["id"] for child in children]

    def provider_paths(self):
        return {provider["path"] for provider in self.api("GET", "providers")["results"]}

    def id_of(self, path):
        (entity,) = self.api("GET", f"entities?{urlencode({'name': path})}")["results"]
        return entity["id"]

    def save_report(self, **question):
        address = f"/reports/new?{urlencode(question)}"
        answer = self.client.send(Request("page", address, method="POST"))
        return answer["location"].rpartition("/")[2]

    def upload(self, name, text, **fields):
        address = "/api/v1/imports"
        return self.send("api", address, method="POST", body=fields, files={name: text})["id"]

    def post(self, route, body=None):
        return self.api("POST", route, body)

    def api(self, method, route, body=None, user="admin"):
        return self.send("api", f"/api/v1/{route}", method=method, body=body, user=user)

    def atlas(self, route, body):
        return self.send("atlas", f"{ATLAS}/{route}", method="POST", body=body)

    def dataworks(self, action, **parameters):
        return self.send("dataworks", action, body=parameters)

    def send(self, protocol, target, **options):
        answer = self.client.send(Request(protocol, target, **options))
        assert answer["status"] < 400, (target, answer)
        return answer.get("body")
