"""Small manifests, read without a database. The source `raw.src` has the columns a, b and c."""

import pytest

from catalog.vocabulary import EdgeKind, Use
from lineage.formats.base import ReadContext
from lineage.formats.dbt.artifacts import Catalog, Manifest
from lineage.formats.dbt.project import Project
from lineage.formats.sql.model import Column
from tests.support.sql import short

SOURCE = "source.shop.raw.src"
STAR = 'select * from "db"."raw"."src"'
ONLY_A = 'select a from "db"."raw"."src"'
FROM_SOURCE = "from {{ source('raw', 'src') }}"


def node(name="m", sql=STAR, kind="model", parents=(SOURCE,), macros=(), fields=None, **config):
    return {
        f"{kind}.shop.{name}": {
            "name": name,
            "resource_type": kind,
            "package_name": "shop",
            "original_file_path": f"models/{name}.sql",
            "database": "db",
            "schema": "mart",
            "compiled_code": sql,
            "depends_on": {"nodes": list(parents), "macros": [f"macro.shop.{m}" for m in macros]},
            "config": {"materialized": "table"} | config,
        }
        | (fields or {})
    }


class Read:
    def __init__(self, *nodes, source=None, macros=None, **sections):
        src = {"name": "src", "source_name": "raw", "database": "db", "schema": "raw"}
        manifest = {
            "metadata": {"adapter_type": "postgres", "project_name": "shop"},
            "nodes": {key: each for given in nodes for key, each in given.items()},
            "sources": {SOURCE: src | {"resource_type": "source"} | (source or {})},
            "macros": {
                f"macro.shop.{name}": {"name": name, "package_name": "shop", "macro_sql": text}
                for name, text in (macros or {}).items()
            },
        }
        catalog = {"sources": {SOURCE: {"columns": {name: {"name": name} for name in "abc"}}}}
        project = Project(
            Manifest.model_validate(manifest | sections),
            Catalog.model_validate(catalog),
            ReadContext(),
        )
        self.sql_edges = project.read_edges()
        project.claim(self.sql_edges)
        self.gaps = [gap for process in project.processes for gap in process.script.gaps]
        self.edges = {
            f"{short(edge.start)} {'>' if edge.kind == EdgeKind.DIRECT else '~'} {short(edge.end)}"
            for edge in self.sql_edges
        }

    def needed(self, table="src"):
        starts = (edge.start for edge in self.sql_edges if edge.use == Use.NAMED)
        columns = (start for start in starts if isinstance(start, Column))
        return "".join(sorted({c.name.text for c in columns if short(c.table) == table}))

    def doubted(self, table="src"):
        names = set()
        for gap in self.gaps:
            if any(name[-1] in (table, "*") for name in gap.tables):
                names.update("abc" if "*" in gap.columns else gap.columns)
        if any(not edge.is_complete and short(edge.start) == table for edge in self.sql_edges):
            names.update("abc")
        return "".join(sorted(names & set("abc")))


FOLLOWING = {"materialized": "incremental", "on_schema_change": "sync_all_columns"}


@pytest.mark.parametrize(
    ("config", "needed", "doubted"),
    [
        ({}, "", ""),
        ({"unique_key": "a"}, "", ""),
        ({"materialized": "incremental"}, "abc", ""),
        ({"materialized": "insert_by_period"}, "abc", ""),
        (FOLLOWING, "", ""),
        (FOLLOWING | {"unique_key": ["a", "B"]}, "ab", ""),
        (FOLLOWING | {"unique_key": "a || 'c'"}, "a", ""),
        (FOLLOWING | {"merge_update_columns": ["c"]}, "c", ""),
        (FOLLOWING | {"incremental_predicates": ["DBT_INTERNAL_DEST.b > 7"]}, "b", ""),
        (FOLLOWING | {"event_time": "b"}, "b", ""),
        ({"partition_by": {"field": "date(a)", "granularity": "b"}}, "a", ""),
        ({"cluster_by": ["b"], "sort": "c", "dist": "even"}, "bc", ""),
        ({"indexes": [{"columns": ["a", "c"], "type": "hash"}]}, "ac", ""),
        ({"contract": {"enforced": True}}, "abc", ""),
        ({"row_access_policy": "own_rows on (b)"}, "", "b"),
        ({"column_masks": {"c": "hide"}}, "", "c"),
        ({"novelty": "on", "grants": {"select": ["a"]}}, "", ""),
    ],
)
def test_a_setting_needs_what_a_star_brings(config, needed, doubted):
    read = Read(node(**config))
    assert (read.needed(), read.doubted()) == (needed, doubted)


def test_a_snapshot_needs_its_keys_and_its_time_flows_into_dbts_columns():
    names = {"dbt_valid_from": "since"}
    snapshot = node(
        "s", kind="snapshot", unique_key="a", updated_at="b", snapshot_meta_column_names=names
    )
    read = Read(
        snapshot, node(sql='select since from "db"."mart"."s"', parents=["snapshot.shop.s"])
    )
    assert (read.needed(), read.gaps) == ("ab", [])
    assert {"src.b > s.since", "s.since > m.since", "src.a > s.dbt_scd_id"} <= read.edges


MACROS = {
    "index": "{% macro index(t, names) %}"
    "create index on {{ t }} ({{ names | join(', ') }}){% endmacro %}",
    "share": "{% macro share() %}{% for r in var('r') %}"
    "grant all on {{ this }} to {{ r }};{% endfor %}{% endmacro %}",
    "forever": "{% macro forever(x) %}{{ forever(x ~ x) }}{{ forever(x ~ x) }}{% endmacro %}",
}


@pytest.mark.parametrize(
    ("hook", "needed", "doubted"),
    [
        ("delete from {{ this }} where b is null", "b", ""),
        (
            "{% if target.name == 'prod' %}delete from {{ this }} where b is null{% endif %}",
            "b",
            "",
        ),
        ("create index on {{ this }} (c)", "c", ""),
        ("alter table {{ this.schema }}.{{ this.name }} add primary key (a, b)", "ab", ""),
        ("{{ index(this, ['a', 'c']) }}", "ac", ""),
        ("grant select on {{ this }} to {{ var('reader') }}", "", ""),
        ("grant select (b) on {{ this }} to a", "b", ""),
        ("{{ share() }}", "", ""),
        ("drop table if exists {{ this }}", "", ""),
        ("delete from {{ this }} where b > {{ var('limit') }}", "", "b"),
        ("delete from {{ this }} where {{ var('condition') }}", "", "abc"),
        ("delete from {{ this }} where {% if x %} a {% else %} b {% endif %}", "", "ab"),
        ("{{ not_in_the_manifest() }}", "", "abc"),
        ("{{ forever('x' * 9) }}", "", "abc"),
        ("delete from {{ this", "", "abc"),
        ("alter table {{ this }} rename to other", "", "abc"),
    ],
)
def test_a_hook_is_followed_or_is_a_gap(hook, needed, doubted):
    read = Read(node(**{"post-hook": [{"sql": hook}]}), macros=MACROS)
    assert (read.needed("m"), read.doubted("m")) == (needed, doubted)
    assert "src.a > m.a" in read.edges


@pytest.mark.parametrize(
    ("raw", "compiled", "needed", "doubted"),
    [
        ("select a FROM {% if is_incremental() %} where b > 1 {% endif %}", ONLY_A, "ab", ""),
        ("select a FROM {% if not is_incremental() %} where c {% endif %}", ONLY_A, "ac", ""),
        (
            "select a FROM {% if is_incremental() %}\nwhere b > {{ var('x') }}{% endif %}",
            ONLY_A,
            "a",
            "b",
        ),
        (
            "select a FROM {% if is_incremental() %}\nwhere {{ var('x') }} > 1{% endif %}",
            ONLY_A,
            "a",
            "abc",
        ),
        ("select {{ var('x') if is_incremental() else 'a' }} FROM", ONLY_A, "a", "abc"),
        ("select a FROM {% do run_query('select max(c) from raw.src') %}", ONLY_A, "ac", ""),
        ("select a FROM {% do run_query('select c from ' ~ var('t')) %}", ONLY_A, "a", "c"),
        ("select {% for x in ['a', 'b'] %}{{ x }}, {% endfor %} 1 as one FROM", "", "ab", ""),
        ("select {{ var('x') }} FROM", "", "", "abc"),
    ],
)
def test_what_was_not_compiled_is_rendered_or_is_a_gap(raw, compiled, needed, doubted):
    read = Read(node(sql=compiled, fields={"raw_code": raw.replace("FROM", FROM_SOURCE)}))
    assert (read.needed(), read.doubted()) == (needed, doubted)


def test_a_sources_freshness_needs_columns():
    source = {"loaded_at_field": "a::timestamp", "freshness": {"filter": "b > 0"}}
    assert Read(source=source).needed() == "ab"
    assert Read(source={"loaded_at_query": "select max(c) from {{ this }}"}).needed() == "c"


def test_a_python_model_and_a_parent_that_is_read_elsewhere_are_gaps():
    python = {"language": "python", "raw_code": "def model(dbt, session): ..."}
    assert Read(node(fields=python)).doubted() == "abc"
    assert Read(node(sql='select a from "db"."prod"."src"')).doubted() == "abc"
    assert Read(node(sql="select 1 as one")).doubted() == ""


def test_a_test_that_only_looks_for_a_column_needs_it():
    fields = {"column_name": "b", "test_metadata": {"name": "expect_column_to_exist"}}
    assert Read(node(kind="test", sql="select 1 where 'B' = ''", fields=fields)).needed() == "b"


def test_a_macro_that_only_an_operation_runs_is_read():
    macro = "{% macro tidy() %}{% do run_query('delete from raw.src where c') %}{% endmacro %}"
    assert Read(macros={"tidy": macro}).needed() == "c"


def test_a_hook_may_make_a_function_that_a_model_calls():
    hook = "create function top() returns int language sql as $$ select max(c) from raw.src $$"
    read = Read(node(sql="select top() as top", parents=[], pre_hook=hook))
    assert "src.c > m.top" in read.edges


def test_an_ephemeral_model_feeds_its_readers():
    query = 'select a, b from "db"."raw"."src"'
    inlined = {"id": "model.shop.e", "sql": f" __dbt__cte__e as (\n{query}\n)"}
    reader = node(
        sql=f"with{inlined['sql']} select a from __dbt__cte__e",
        parents=["model.shop.e"],
        fields={"extra_ctes": [inlined]},
    )
    read = Read(node("e", query, materialized="ephemeral"), reader)
    assert {"src.a > e.a", "e.a > m.a", "src.b ~ m"} <= read.edges
    assert (read.gaps, "e.b ~ m" in read.edges) == ([], False)


def test_semantic_models_and_metrics_have_fields():
    elements = {
        "defaults": {"agg_time_dimension": "day"},
        "dimensions": [{"name": "day", "expr": "b"}, {"name": "kind", "expr": "c"}],
        "measures": [{"name": "total", "expr": "a * 2"}],
    }
    only_toys = {"where_filters": [{"where_sql_template": "{{ Dimension('sale__kind') }} = 'toy'"}]}
    simple = {"type_params": {"measure": {"name": "total"}}, "filter": only_toys}
    read = Read(
        node(),
        node("sales", "", "semantic_model", ["model.shop.m"], fields=elements),
        node("toys", "", "metric", ["semantic_model.shop.sales"], fields=simple),
        node("growth", "", "metric", ["metric.shop.toys"]),
    )
    assert read.edges >= {
        "m.a > sales.total",
        "sales.total > toys.value",
        "sales.day ~ toys",
        "sales.kind ~ toys",
        "toys.value > growth.value",
    }
    assert read.gaps == []
