"""Types, custom attributes and the glossary."""

import pytest

from catalog.errors import HeadwaterError
from catalog.models import AttributeDefinition
from catalog.types.attributes import checked_value

JSON = "application/json"
KPI = {
    "name": "KPI",
    "attributes": [
        {
            "name": "unit",
            "kind": "enum",
            "options": ["EUR", "count"],
            "required": True,
            "filterable": True,
        },
        {"name": "target", "kind": "int"},
        {"name": "uses", "kind": "array", "filterable": True},
    ],
}


def found(client, typed):
    return {
        row["parts"][-1] for row in client.get("/api/v1/search", {"q": typed}).json()["results"]
    }


def add(client, name, type_name, parent="/P", **properties):
    given = {"parent": parent, "name": name, "type": type_name, "properties": properties}
    return client.post("/api/v1/entities", given, JSON)


@pytest.mark.parametrize(
    ("kind", "given", "value", "bad"),
    [
        ("string", " a ", "a", ["a"]),
        ("text", "a" * 5_000, "a" * 5_000, "a\0"),
        ("int", "007", 7, "1.5"),
        ("int", "3.0", 3, "3.000"),
        ("float", 2, 2.0, "nan"),
        ("boolean", "Yes", True, "2"),
        ("date", "2030-02-28", "2030-02-28", "2030-02-30"),
        ("enum", "GOLD", "gold", "tin"),
        ("array", "b\na", ["b", "a"], "[1,"),
        ("json", '{"a": [1]}', {"a": [1]}, "[" * 50_000),
        ("link", "https://example.com/a", "https://example.com/a", "javascript:alert(1)"),
    ],
    ids=lambda value: str(value)[:10],
)
def test_each_kind_reads_a_value_and_refuses_another(kind, given, value, bad):
    definition = AttributeDefinition(name="it", kind=kind, options=["gold"])
    assert checked_value(definition, given) == value
    with pytest.raises(HeadwaterError, match="attribute “it” must be"):
        checked_value(definition, bad)


def test_a_subtype_inherits_attributes_and_is_found_by_its_supertype(catalog, cast):
    catalog.load("a.x")
    cast.admin.post("/api/v1/types", KPI, JSON)
    cast.admin.post("/api/v1/types", {"name": "Goal", "supertypes": ["KPI"]}, JSON)
    assert "“unit” is required" in add(cast.steward, "churn", "Goal").json()["detail"]
    assert (
        "whole number"
        in add(cast.steward, "churn", "Goal", unit="EUR", target="x").json()["detail"]
    )
    add(cast.steward, "churn", "goal", unit="eur", target=5, uses=["z", "a"])
    add(cast.steward, "orders", "KPI", unit="count")
    assert catalog.show("churn")["properties"] == {
        "unit": "EUR",
        "target": "5",
        "uses": '["z", "a"]',
    }
    queries = ("type:KPI", "type:Goal", "unit:eur", "uses:z")
    assert [found(cast.viewer, typed) for typed in queries] == [
        {"churn", "orders"},
        *[{"churn"}] * 3,
    ]


def test_a_change_that_would_invalidate_entities_is_refused_with_examples(catalog, cast):
    catalog.load("a.x")
    url = f"/api/v1/types/{cast.admin.post('/api/v1/types', KPI, JSON).json()['id']}"
    cast.admin.post("/api/v1/types", {"name": "Goal", "supertypes": ["KPI"]}, JSON)
    add(cast.steward, "churn", "Goal", unit="EUR")
    unit, target, _ = KPI["attributes"]
    before = cast.admin.get(url).json()
    for change in (
        {"attributes": [unit | {"options": ["count"]}]},
        {"attributes": [target | {"required": True}]},
        {"supertypes": ["DataSet"]},
    ):
        assert "/P/churn: The attribute" in cast.admin.put(url, KPI | change, JSON).json()["detail"]
    assert (
        "own supertype"
        in cast.admin.put(url, KPI | {"supertypes": ["Goal"]}, JSON).json()["detail"]
    )
    assert "supertype of Goal" in cast.admin.delete(url).json()["detail"]
    assert cast.admin.get(url).json() == before
    assert (
        cast.admin.put(url, KPI | {"attributes": [unit | {"options": ["EUR"]}]}, JSON).status_code
        == 200
    )


def test_a_type_that_extends_the_table_model_brings_three(catalog, cast):
    catalog.load("a.x")
    made = cast.admin.post(
        "/api/v1/types", {"name": "ERP", "extends_table_model": True}, JSON
    ).json()
    database = add(cast.steward, "erp", "ERP Database").json()
    assert (
        b'value="ERP Table"'
        in cast.steward.get(f"/entities/new?within={database['id']}").content.partition(
            b"</datalist>"
        )[2]
    )
    add(cast.steward, "sale", "ERP Table", "erp")
    assert add(cast.steward, "net", "ERP Column", "sale").json()["role"] == "field"
    assert found(cast.viewer, "type:table") == {"a", "sale"}
    assert "has 3 entities" in cast.admin.delete(f"/api/v1/types/{made['id']}").json()["detail"]
    cast.steward.delete(f"/api/v1/entities/{database['id']}")
    assert cast.admin.delete(f"/api/v1/types/{made['id']}").status_code == 204
    assert b"ERP" not in cast.viewer.get("/types").content
    assert (
        cast.viewer.get(f"/api/v1/entities/{database['id']}?at=2").json()["type"] == "ERP Database"
    )


def test_a_custom_attribute_is_edited_counted_and_outlasts_imports(catalog, cast):
    catalog.load("a.x", "b.x", "c.x", properties={"c": {"Data tier": "tin"}})
    tier = {"name": "Data tier", "kind": "enum", "options": ["gold", "silver"], "types": ["Table"]}
    assert "/P/c" in cast.admin.post("/api/v1/attributes", tier, JSON).json()["detail"]
    catalog.load("a.x", "b.x", "c.x")
    cast.admin.post("/api/v1/attributes", tier, JSON)
    assert (
        b"must be one of"
        in cast.steward.post(
            f"/entities/{catalog.id('a')}/edit", {"attribute:Data tier": "tin"}
        ).content
    )
    cast.steward.post(f"/entities/{catalog.id('a')}/edit", {"attribute:Data tier": "gold"})
    catalog.load(
        "a.x",
        "b.x",
        "c.x",
        properties={name: {"Data tier": "silver"} for name in ("a", "b", "b.x")}
        | {"c": {"Data tier": "tin"}},
    )
    facets = cast.viewer.get("/api/v1/search?q=provider:P&facets=true").json()["facets"]
    assert facets["data_tier"] == {"gold": 1, "silver": 1, "tin": 1}
    assert found(cast.viewer, "data_tier:silver") == {"b"}
    unfit = cast.viewer.get("/api/v1/health?kind=invalid_attribute").json()["findings"]
    assert [finding["path"] for finding in unfit] == ["/P/c"]


def test_a_terms_tag_reaches_what_it_is_mapped_to_and_flows_on(catalog, cast):
    catalog.load("a.x > b.x", "c.x = term")
    made = cast.steward.post(
        "/api/v1/terms", {"name": "Customer", "definition": "Who buys."}, JSON
    ).json()
    cast.steward.post(f"/api/v1/terms/{made['id']}/ties", {"entity": "a.x"}, JSON)
    catalog.tag("/Glossary/Customer")
    catalog.tag("/P/term")
    assert catalog.inheritors() == {"a.x", "b.x", "c.x"}
    terms = cast.viewer.get("/api/v1/terms").json()["results"]
    assert [(t["definition"], t["tied"][0]["path"]) for t in terms] == [
        ("Who buys.", "/P/a/x"),
        ("", "/P/c/x"),
    ]
    cast.steward.delete(f"/api/v1/terms/{catalog.id('/P/term')}/ties?entity=c.x")
    assert catalog.inheritors() == {"a.x", "b.x"}


def attribute_rows(*rows):
    """What a browser sends for these rows of the table of attributes."""
    data = {"form-TOTAL_FORMS": len(rows), "form-INITIAL_FORMS": 0}
    for number, row in enumerate(rows):
        data |= {f"form-{number}-{name}": value for name, value in row.items()}
    return data


def test_the_form_defines_a_type_that_was_only_met_in_a_file(catalog, cast):
    catalog.load("job")
    rows = attribute_rows(
        {"name": "tier", "kind": "enum", "options": r"a; b\;c", "filterable": "on"},
        {"name": "", "kind": "string", "shown": "on"},
    )
    page = cast.admin.post("/types/new", {"name": "Script", "label": "Batch"} | rows).url
    made = cast.admin.get(f"/api/v1{page}").json()
    assert (made["label"], made["role"], made["origin"]) == ("Batch", "process", "defined")
    assert [(each["name"], each["options"]) for each in made["attributes"]] == [
        ("tier", ["a", "b;c"])
    ]
    cast.admin.post(f"{page}/edit", {"name": "Other", "label": "Job"} | attribute_rows())
    changed = cast.admin.get(f"/api/v1{page}").json()
    assert (changed["name"], changed["label"], changed["attributes"]) == ("Script", "Job", [])


def test_the_form_changes_a_custom_attribute_but_not_its_name(catalog, cast):
    form = {"name": "tier", "kind": "enum", "options": "gold; tin", "types": ["Table"]}
    cast.admin.post("/attributes/new", form | {"shown": "on"})
    (made,) = cast.admin.get("/api/v1/attributes").json()["results"]
    assert (made["options"], made["shown"], made["filterable"]) == (["gold", "tin"], True, False)
    change = {"name": "other", "kind": "text", "options": "", "types": ["Column"]}
    cast.admin.post(f"/attributes/{made['id']}/edit", change)
    (changed,) = cast.admin.get("/api/v1/attributes").json()["results"]
    assert changed == made | {"kind": "text", "options": [], "types": ["Column"], "shown": False}
