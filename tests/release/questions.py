"""The requests that a new recording holds, by topic. Tests send the recorded ones, not these."""

from urllib.parse import quote, urlencode

from tests.release import estate, events
from tests.release.client import SERVER, Request
from tests.release.estate import ATLAS, AUDIENCE, EMAIL, INVOICES, PARCELS, REVENUE, SALES

_MIGRATION = """\
ALTER TABLE shop.public.customers DROP COLUMN email;
ALTER TABLE billing.invoices RENAME COLUMN total TO amount;
"""
_LISTS = """
    aliases attributes blocks grants groups providers sources status storage-units tags tokens
    types users
"""
_PLAIN_PAGES = """
    / /providers /check /basket /paths /aliases /aliases/new /tags /tags/new /tags/suggestions
    /imports /imports/new /revisions /sources /exports /health /workers /glossary /glossary/new
    /types /types/new /attributes /attributes/new /storage-units /storage-units/new /users
    /users/new /users/3/edit /groups /groups/new /groups/1/edit /grants /audit /accounts/tokens/
    /accounts/password/ /accounts/login/ /admin/ /entities/new /edges/new /assets/new
    /relations/new /sources/1/remove /revisions/1 /at/1/providers /imports/templates/lineage.csv
    /api/v1/docs
"""
_DELIVERED = "/landing/parcels_north_20250301.csv"
_ALL_TIME = {"start": 0, "end": 32_000_000_000}
_NAMED = ("email", "sales", "revenue", "invoices", "parcels", "renamed", "job", "prices", "script")


def before_worker(ids, origin):
    """Only the last topic changes anything. It comes before a worker can remove old uploads.

    To save time, commands and the plainer pages are asked only of the home.
    """
    is_home = origin == "home"
    plain_pages = [*map(_page, _PLAIN_PAGES.split()), *_page_parameters(ids)] if is_home else []
    return {
        "commands": _commands(ids) if is_home else [],
        "admin's API": [*_api(ids, "admin"), *_credentials()],
        "viewer's API": _api(ids, "viewer"),
        "Atlas": [*_atlas(ids, "admin"), *_atlas(ids, "viewer")],
        "DataWorks": [*_dataworks(ids, "admin"), *_dataworks(ids, "viewer")],
        "CDAP": [*_cdap("admin"), *_cdap("viewer")],
        "pages": [*_pages(ids), *plain_pages, *_viewer_pages(ids)],
        "undecided imports": [
            _post(f"imports/{ids['preview']}/apply", {}),
            Request("page", f"/imports/{ids['refused_import']}/retry", method="POST"),
        ],
    }


def with_worker(ids, origin):
    """Repeats and new runs both replace stored sightings, so each comes first for one origin."""
    runs = {"repeated reports": _repeats(), "new runs": _new_runs(ids)}
    order = list(runs) if origin == "home" else reversed(runs)
    return {
        "waiting work": _finished_work(ids),
        **{topic: runs[topic] for topic in order},
        "later edits": _later_edits(ids),
    }


def _address(path, **parameters):
    return f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path


def _get(route, user="admin", **parameters):
    return Request("api", _address(f"/api/v1/{route}", **parameters), user)


def _post(route, body, user="admin"):
    return Request("api", f"/api/v1/{route}", user, "POST", body)


def _commands(ids):
    commands = [
        ["impact", EMAIL, "--why"],
        ["impact", f"{REVENUE}/margin_eur", "--upstream", "--depth", "3", "--at", "1"],
        ["tagged", "Email"],
        ["show", INVOICES],
        ["search", "custmer email", "--limit", "20"],
        ["history", "--limit", "200"],
        ["diff", "1", str(ids["revision"])],
        ["sources"],
        ["health"],
        ["check", "migration.sql", "--dialect", "postgres", "--server", SERVER],
        ["check", "migration.sql", "--dialect", "postgres"],
        ["runs", "/airflow/hash_visitors"],
        ["suggest"],
        ["export", "export.zip"],
        ["asset", "list", PARCELS],
        ["deploy", PARCELS],
        ["transfer-query", PARCELS, "--file", _DELIVERED, "--date", "2025-03-01"],
    ]
    files = {"check": {"migration.sql": _MIGRATION}}
    return [
        Request("command", [*words, "--json"], files=files.get(words[0], {})) for words in commands
    ]


def _credentials():
    return [_get("providers", user) for user in ("steward", "pipeline", "revoked")]


def _api(ids, user):
    def get(route, **parameters):
        return _get(route, user, **parameters)

    paged = ("audit", "health", "imports", "revisions", "suggestions", "terms")
    jobs = ("sql_import", "list_import", "preview", "large_preview", "refused_import")
    exports = ("export", "viewer_export", "waiting_export")
    named = [ids[name] for name in (*_NAMED, "ledger", "removed", "term")]
    searches = ("email", "custmer", "tag:Email", "owner:Finance type:Table", "bookings", "€")
    return [
        *map(get, _LISTS.split()),
        *(get(route, limit=500) for route in paged),
        get("audit", q="token", limit=2, offset=1),
        get("health", kind="script_error"),
        get("terms", q="payer"),
        get(f"types/{ids['type']}"),
        get("entities", name="email"),
        get("entities", parent=INVOICES, limit=2, offset=1),
        *(get(f"entities/{entity}") for entity in sorted({*named, *ids["entities"][::12]})),
        *(get(f"entities/{entity}/history") for entity in named),
        get(f"entities/{ids['sales']}", at=1),
        *(get("impact", entity=path, why=True, limit=500) for path in (EMAIL, INVOICES, PARCELS)),
        get("impact", entity=f"{INVOICES}/id"),
        get("impact", entity=AUDIENCE, direction="upstream", why=True),
        get("impact", entity=EMAIL, depth=3, effect="direct", at=1, limit=3, offset=1),
        get("impact", entity="web.public.visits.visitor", why=True),
        get("impact", entity="email"),
        *(get("search", q=q, facets=True, limit=30) for q in searches),
        get("search", q="orders", at=1, limit=3, offset=2),
        *(get("tagged", tag=tag, limit=500) for tag in ("Email", "Confidential", "Regulated")),
        get("tagged", tag="Name", at=ids["revision"] // 2),
        get("diff", before=1, limit=500),
        get("diff", before=1, after=ids["revision"] - 3, within=INVOICES),
        *(get("runs", entity=f"/airflow/{job}") for job in events.JOBS),
        get("runs", entity="/booking/prices"),
        get("assets", entity=PARCELS),
        get("assets", entity=PARCELS, date="2025-03-01"),
        get(f"assets/{ids['asset']}"),
        *(get("deployments", entity=f"/Carriers/{n}") for n in ("parcels", "damaged_parcels")),
        get("deployments", entity="/Carriers/depots"),
        get("relations", entity=PARCELS),
        get("transfer-query", entity=PARCELS, file=_DELIVERED, date="2025-03-01"),
        *(get(f"imports/{ids[job]}") for job in jobs),
        get(f"imports/{ids['list_import']}/results"),
        *(get(f"exports/{ids[job]}{tail}") for job in exports for tail in ("", "/download")),
        _post("check", {"sql": _MIGRATION, "dialect": "postgres"}, user),
        Request("page", f"/impact/download.json?report={ids['report']}", user),
    ]


def _atlas(ids, user):
    topic = f"entity/guid/{ids['topic_guid']}"
    named = "uniqueAttribute/type/topic"
    name = "attr:qualifiedName=bookings@main"
    definitions = [each["name"] for kind in estate.ATLAS_TYPES.values() for each in kind]
    routes = [
        "types/typedefs",
        "types/typedefs?type=entity&supertype=Process",
        "types/typedefs?name=topic",
        "types/typedefs/headers",
        "types/entitydef/name/topic",
        *(f"types/typedef/name/{each}" for each in definitions),
        *(f"entity/guid/{guid}" for guid in ids["guids"]),
        f"{topic}/header",
        f"{topic}/classifications",
        f"{topic}/classification/Regulated",
        f"entity/{named}?{name}",
        f"entity/{named}/header?{name}",
        _address("entity/bulk", guid=ids["guids"]),
        f"entity/bulk/{named}?attr_0:qualifiedName=bookings@main",
        f"relationship/guid/{ids['relationship_guid']}",
        f"lineage/{ids['topic_guid']}",
        f"lineage/{named}?{name}&direction=OUTPUT&depth=1",
        "search/basic?typeName=Table&limit=10&offset=2&sortBy=name",
        "search/basic?classification=Email",
        "search/quick?query=revenue",
        "search/saved",
        "search/saved/regulated",
        "search/saved/execute/regulated",
        f"search/saved/execute/{quote('Email columns')}",
        f"entity/guid/{ids['revenue_guid']}",
        f"lineage/{ids['revenue_guid']}?depth=2",
    ]
    return [Request("atlas", f"{ATLAS}/{route}", user) for route in routes]


def _dataworks(ids, user):
    ends = {"SrcEntityId": estate.ERP_TABLE, "DstEntityId": estate.KPI}
    calls = [
        ("GetCustomAttribute", {"Id": "custom-attribute:zone"}),
        ("ListCustomAttributes", {}),
        ("GetMetaEntityDef", {"EntityType": "custom_entity-kpi"}),
        ("ListMetaEntityDefs", {}),
        *(("GetMetaEntity", {"Id": id_}) for id_ in (estate.KPI, estate.ERP_TABLE)),
        ("ListMetaEntities", {"EntityType": "custom_erp-table"}),
        ("GetLineageRelationship", {"Id": ids["dataworks_link"]}),
        ("ListLineageRelationships", ends),
        ("ListLineages", {"SrcEntityId": estate.ERP_TABLE, "NeedAttachRelationship": "true"}),
        ("ListLineages", {"DstEntityId": REVENUE, "NeedAttachRelationship": "true"}),
        *(("GetDatabase", {"Id": id_}) for id_ in (estate.ERP_DATABASE, "/Billing/billing")),
        *(
            ("GetTable", {"Id": id_, "IncludeBusinessMetadata": "true"})
            for id_ in (estate.ERP_TABLE, SALES, INVOICES)
        ),
        ("GetColumn", {"Id": EMAIL}),
        ("ListDatabases", {"ParentMetaEntityId": "/"}),
        ("ListTables", {"ParentMetaEntityId": "/", "PageSize": "100"}),
        *(("ListColumns", {"TableId": id_}) for id_ in (estate.ERP_TABLE, REVENUE)),
    ]
    return [Request("dataworks", action, user, "POST", given) for action, given in calls]


def _cdap(user):
    routes = {
        "": {"levels": 2, "collapse": "access"},
        "/fields": {"includeCurrent": "true", "prefix": "g"},
        "/fields/gross": {"direction": "both"},
        "/fields/gross/operations": {"direction": "incoming"},
        "/allfieldlineage": {"direction": "both"},
    }
    lineage = "/v3/namespaces/booking/datasets/prices/lineage"
    return [
        Request("api", _address(lineage + route, **given, **_ALL_TIME), user)
        for route, given in routes.items()
    ]


def _page(address, *words, user="admin"):
    return Request("page", address, user, words=list(words))


def _pages(ids):
    tabs = ("", "/lineage", "/lineage/table", "/history", "/edges", "/edit", "/rename", "/tags")
    return [
        *(_page(f"/entities/{ids['invoices']}{tab}") for tab in tabs),
        *(_page(f"/ask/{question}") for question in ("change", "trace", "retire")),
        _page(f"/edges/hide?start={ids['invoices']}&end={ids['view']}&kind=DIRECT"),
        _page(f"/entities/{ids['script']}/code", "margin_eur"),
        _page(f"/entities/{ids['job']}/runs", "Out of memory"),
        _page(f"/entities/{ids['prices']}/operations?field=gross", "loads tickets"),
        _page(f"/entities/{ids['parcels']}/deliveries", "parcels_north_20250301.csv"),
        _page(f"/entities/{ids['parcels']}/loading"),
        _page(f"/assets/{ids['asset']}/edit", "Sent twice."),
        _page(f"/go?to={EMAIL}"),
        _page("/search", "Email columns"),
        _page("/reports", "margin_eur"),
        _page(f"/reports/{ids['report']}"),
        _page(f"/reports/{ids['waiting_report']}"),
        _page(f"/impact?report={ids['report']}", "margin_eur", "fact_sales"),
        _page(f"/impact/download.csv?report={ids['report']}"),
        _page(f"/impact/download.xlsx?report={ids['report']}"),
        _page(f"/imports/{ids['preview']}", "drivers", "Name"),
        _page(f"/imports/{ids['large_preview']}", "large_invoices"),
        _page(f"/imports/{ids['refused_import']}", "post.csv"),
        _page(f"/imports/{ids['sql_import']}", "billing.sql"),
        _page(f"/imports/{ids['waiting_import']}", "payroll.txt"),
        _page(f"/exports/{ids['export']}"),
        _page(f"/revisions/{ids['revision']}"),
        *(_page(f"/tags/{ids['tag']}{tail}", "Retained") for tail in ("", "/edit", "/delete")),
        _page(f"/tags/assign?entity={ids['email']}&tag={ids['tag']}", "Retained"),
        _page(f"/tags/block?entity={ids['email']}&tag={ids['tag']}", "Retained"),
        *(_page(f"/types/{ids['type']}{tail}", "stage") for tail in ("", "/edit")),
        _page(f"/attributes/{ids['attribute']}/edit", "Reviewed"),
        _page(f"/storage-units/{ids['unit']}/edit", "Logistics"),
    ]


def _page_parameters(ids):
    """A page shows that it reads a parameter by refusing a bad value, or by what it leaves out."""
    graph = f"/graph/{ids['invoices']}"
    checked = {
        f"/impact?entity={ids['email']}&": "entity direction depth effect report",
        f"/entities/{ids['invoices']}/lineage/table?": "hops trace open show indirect layer",
        f"/entities/{ids['parcels']}/deliveries?": "date",
        f"/entities/{ids['prices']}/operations?": "start end",
        f"/tags/{ids['tag']}?": "list",
        f"{graph}/columns?": "page",
        f"{graph}/waiting?": "side",
        "/entities/new?": "within",
        "/grants?": "user reaching",
        "/revisions?": "page",
        "/diff?before=1&": "after within",
    }
    return [
        *(_page(f"{at}{name}=bad") for at, names in checked.items() for name in names.split()),
        _page("/providers?at=1"),
        _page("/search?q=dunning", "dunning", "fact_sales"),
        _page("/search/suggestions?q=dunni", "Billing", "fact_sales"),
        _page(f"/entities/{ids['invoices']}?filter=pay", "payer", "phone"),
        _page("/glossary?filter=payer", "Payer", "Card holder"),
        _page("/audit?q=Revoked", "Revoked", "Logistics"),
        _page("/revisions?source=fleet", "fleet.csv", "billing.sql"),
        _page("/diff?before=1&within=/Billing", "invoices", "Fleet"),
        _page(f"/paths?from={EMAIL}&to={AUDIENCE}/email", "stg_customers"),
        _page(f"/impact?entity={ids['email']}&provider=Billing", "payer", "stg_customers"),
        _page(f"/impact/download.json?entity={ids['email']}&type=View"),
        _page(f"/impact/download.json?entity={ids['email']}&owner=Finance"),
    ]


def _viewer_pages(ids):
    addresses = [
        "/",
        "/providers",
        "/health",
        "/users",
        "/search?q=email",
        f"/entities/{ids['revenue']}",
        f"/entities/{ids['sales']}",
        f"/impact?report={ids['report']}",
    ]
    return [_page(address, user="viewer") for address in addresses]


def _finished_work(ids):
    imports = ("waiting_import", "preview", "refused_import")
    return [
        *(_get(f"imports/{ids[job]}") for job in imports),
        *(_get("diff", before=ids["revision"], within=p) for p in ("/Payroll", "/Fleet", "/Post")),
        _get(f"exports/{ids['waiting_export']}"),
        _get(f"exports/{ids['waiting_export']}/download"),
        _page(f"/impact/download.json?report={ids['waiting_report']}"),
        _get("runs", entity="/airflow/archive"),
        _get("impact", entity="incoming"),
    ]


def _repeats():
    latest = _get("revisions", limit=1)
    return [
        latest,
        _post("lineage/batch", events.EVENTS, "pipeline"),
        _post("field-operations", events.FIELD_OPERATIONS, "pipeline"),
        latest,
    ]


def _new_runs(ids):
    changes = [_get("diff", before=ids["revision"], within=path) for path in ids["run_providers"]]
    return [
        _post("lineage/batch", events.NEW_RUNS, "pipeline"),
        _get("revisions", limit=len(events.NEW_RUNS)),
        _post("lineage/batch", events.LATE_EVENTS, "pipeline"),
        _get("revisions", limit=1),
        *changes,
        _get("impact", entity="web.public.visits.visitor", why=True),
        *(_get("runs", entity=f"/airflow/{job}") for job in events.JOBS),
        *(_get("tagged", tag=tag) for tag in ("nightly", "tracked", "tier")),
    ]


def _later_edits(ids):
    sql = {"billing.sql": estate.BILLING_SQL}
    link = {"Id": ids["dataworks_link"]}
    return [
        Request("api", "/api/v1/imports", "admin", "POST", estate.SQL_OPTIONS, sql),
        _get("revisions", limit=1),
        Request("atlas", f"{ATLAS}/entity/bulk", method="POST", body=estate.ATLAS_ENTITIES),
        Request("dataworks", "DeleteLineageRelationship", "admin", "POST", link),
        _post(f"revisions/{ids['edge_revision']}/undo", {}),
        _post("assignments", {"entity": f"{INVOICES}/phone", "tag": "Retained"}, "steward"),
        _get("tagged", tag="Retained"),
        _get("impact", entity=EMAIL),
    ]
