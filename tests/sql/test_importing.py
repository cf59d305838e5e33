import json
import shutil

import pytest

from catalog.errors import BadInputError, HeadwaterError
from lineage.formats.base import SqlOptions
from tests.support.needs import sample
from tests.support.sql import write_files

SHOP = {
    "a_views": "CREATE VIEW mails AS SELECT lower(email) AS address FROM users WHERE is_active",
    "z_tables": "CREATE TABLE users (id int, email text, is_active bool, unused int)",
}


def test_sql_becomes_tables_a_script_and_edges_via_it(catalog, tmp_path):
    folder = write_files(tmp_path / "shop", **SHOP)
    assert catalog.import_path(folder, "shop").problems == []
    assert catalog.impact("users.email") == {
        "public.mails.address": ("direct", 1),
        "SQL scripts.shop.a_views.sql": ("direct", 1),
    }
    assert catalog.impact("users.is_active")["public.mails.address"] == ("indirect", 1)
    assert catalog.impact("users.unused") == {}
    assert catalog.show("users.email")["properties"] == {"data_type": "TEXT", "position": "2"}
    assert catalog.show("a_views.sql")["properties"]["source code"] == SHOP["a_views"]
    assert catalog.import_path(folder, "shop").revision is None


def test_tables_in_the_catalog_are_used_under_the_dialects_rules_of_case(catalog, tmp_path):
    catalog.load("ORDERS.TOTAL", "Orders.Total")
    sql = 'CREATE VIEW v AS SELECT * FROM orders; CREATE VIEW w AS SELECT * FROM "Orders"'
    catalog.import_path(write_files(tmp_path / "s", s=sql), "s", sql=SqlOptions("oracle", "P"))
    assert "V.TOTAL" in catalog.impact("/P/ORDERS/TOTAL")
    assert "W.Total" in catalog.impact("/P/Orders/Total")


def test_the_default_schema_and_provider_apply_to_bare_names(catalog, tmp_path):
    options = SqlOptions("snowflake", "Warehouse", "prod.sales")
    catalog.import_path(write_files(tmp_path / "shop", **SHOP), sql=options)
    assert catalog.show("users.id")["path"] == "/Warehouse/PROD/SALES/USERS/ID"


def test_what_is_not_understood_is_listed_and_the_rest_is_loaded(catalog, tmp_path):
    folder = write_files(tmp_path / "shop", **SHOP, odd="\n\nINSERT INTO log FROB FROM users")
    (problem,) = catalog.import_path(folder).problems
    assert (problem.file, problem.line) == ("odd.sql", 3)
    assert catalog.impact("users.unused")["public.log"] == ("possible", 1)


def test_rollbacks_are_passed_over(catalog, tmp_path):
    files = {
        "1.up": "CREATE TABLE t (x int);\n-- +goose Down\nDROP TABLE t",
        "2.down": "DROP TABLE t",
    }
    catalog.import_path(write_files(tmp_path / "steps", **files))
    assert "public.t.x" in catalog.names()


def test_an_unknown_dialect_and_a_file_without_sql_are_refused(catalog, tmp_path):
    folder = write_files(tmp_path / "s", s="Dear reader")
    with pytest.raises(HeadwaterError, match="no dialect"):
        catalog.import_path(folder, sql=SqlOptions("klingon"))
    with pytest.raises(BadInputError):
        catalog.import_path(folder)


def test_a_dbt_project_links_columns_to_models_tests_and_metrics(catalog):
    assert catalog.import_path(sample("dbt/jaffle_shop/manifest.json")).problems == []
    reached = catalog.impact("raw_orders.subtotal")
    assert reached["jaffle_shop.main.stg_orders.subtotal_cents"] == ("direct", 1)
    assert reached["jaffle_shop.main.customers.lifetime_spend_pretax"] == ("direct", 3)
    assert "dbt projects.jaffle_shop.metrics.lifetime_spend_pretax.value" in reached
    assert "jaffle_shop.main.customers.customer_name" not in reached
    assert any(
        "tests.unique_stg_orders_order_id" in name for name in catalog.impact("raw_orders.id")
    )
    assert catalog.show("customers.customer_name")["parts"][2] == "main"
    assert catalog.show("raw_orders.subtotal")["properties"]["data_type"] == "INTEGER"


@pytest.mark.parametrize(
    "name",
    [
        "jaffle_metabase/manifest.json",
        "jaffle_metabase/manifest-v2.json",
        "fivetran_zendesk/manifest.json",
    ],
)
def test_every_model_reaches_what_dbt_says_depends_on_it(catalog, name):
    path = sample(f"dbt/{name}")
    manifest = json.loads(path.read_text())
    assert catalog.import_path(path).problems == []
    nodes = manifest["nodes"] | manifest["exposures"]
    tables = {
        key: node
        for key, node in nodes.items()
        if key.startswith("model") and node["config"]["materialized"] != "ephemeral"
    }
    for key, node in tables.items():
        reached = catalog.impact(f"{node['schema']}.{node['alias']}")
        names = {part for name in reached for part in name.split(".")}
        assert {nodes[child]["name"] for child in manifest["child_map"][key]} <= names
    assert catalog.import_path(path).revision is None


def test_dbt_owners_and_tags_arrive_and_a_columns_tag_flows(catalog, tmp_path):
    folder = shutil.copytree(
        sample("dbt/jaffle_shop"), tmp_path / "target", copy_function=shutil.copyfile
    )
    manifest = json.loads((folder / "manifest.json").read_text())
    model = manifest["nodes"]["model.jaffle_shop.stg_customers"]
    model["meta"] = {"owner": "growth"}
    model["tags"] = ["nightly"]
    model["columns"]["customer_name"] = {"name": "customer_name", "tags": ["pii"]}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    catalog.import_path(folder)
    assert catalog.show("main.stg_customers")["properties"]["owner"] == "growth"
    assert "jaffle_shop.main.customers.customer_name" in catalog.inheritors("PII")
    assert catalog.inheritors("nightly") == set()


def test_a_damaged_manifest_names_the_field(catalog, tmp_path):
    path = tmp_path / "manifest.json"
    version = {"dbt_schema_version": "dbt/manifest/v12.json"}
    path.write_text(json.dumps({"metadata": version, "nodes": {"m": {"resource_type": "model"}}}))
    with pytest.raises(BadInputError) as error:
        catalog.import_path(path)
    assert error.value.problems[0].message == "nodes.m.name is missing."
