import random
from datetime import timedelta

import pytest
from django.db import transaction

from catalog.batch.builder import BatchBuilder
from catalog.database.router import catalog_alias
from catalog.read.reader import CatalogReader
from lineage.health.checks import health_of
from lineage.health.serializers import HealthSerializer
from lineage.runs.aliases import add_alias
from lineage.runs.history import edges_of_job, runs_of
from lineage.runs.store import prune_runs
from lineage.serializers import serialize
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.offers import edges_to_offer
from tests.support.estate import EDITOR
from tests.support.events import EPOCH, dataset, event, made_from, reference, send

DIRECT = ("direct", 1)
VIA_JOB = {"load": ("direct", 1)}
A_TO_B = made_from("b", x=reference("a.x", "DIRECT"))


def runs_named(catalog, name):
    return list(runs_of(CatalogReader.unrestricted(), catalog.id(name)).rows)


def everything():
    reader = CatalogReader.unrestricted()
    edges = reader.describe_edges(reader.state.edge_is_live.nonzero()[0])
    paths = {entity.path for entity in reader.describe(reader.visible.nonzero()[0])}
    return paths, {(edge.start.path, edge.end.path, edge.kind) for edge in edges}


def test_a_start_names_the_inputs_and_a_complete_only_the_outputs(catalog):
    send(event("START", ["a"]), event("COMPLETE", [], ["b"]))
    assert catalog.impact("a") == {"b": DIRECT, **VIA_JOB}
    (run,) = runs_named(catalog, "a")
    assert (run.state, run.access, run.duration) == ("complete", "read", "0:01:00")


def test_repeats_and_disorder_change_nothing(catalog):
    events = [
        event("START", ["a", "other"]),
        event("RUNNING", [], [dataset("b", columns="x old")]),
        event("COMPLETE", [], [A_TO_B, dataset("b", columns="x y")]),
        event("START", ["c"], ["b"], day=40),
        event("FAIL", day=40, run_facets={"errorMessage": {"message": "Out of disk"}}),
        event("COMPLETE", ["b"], ["d"], job="next"),
    ]
    results = []
    for seed in range(6):
        with transaction.atomic(using=catalog_alias()):
            send(*random.Random(seed).sample(events * 2, 12))
            runs = [(run.key, run.state, run.error) for run in runs_named(catalog, "load")]
            results.append((everything(), runs))
            assert send(*events) == 0
            transaction.set_rollback(True, using=catalog_alias())
    assert all(result == results[0] for result in results)
    assert results[0][1] == [("load-40", "failed", "Out of disk"), ("load-0", "complete", "")]
    assert "/db/b/old" not in results[0][0][0]


def test_a_run_like_the_last_makes_no_revision_even_as_it_starts(catalog):
    send(event("START", ["a"]), event("COMPLETE", [], [A_TO_B]))
    assert send(event("START", ["a"], day=1), event("COMPLETE", [], [A_TO_B], day=1)) == 0


def test_column_lineage_keeps_unrelated_inputs_and_outputs_apart(catalog):
    outputs = [made_from("c", x=reference("a.x")), made_from("d", x=reference("b.x"))]
    send(event("COMPLETE", ["a", "b", dataset("silent", columns="x")], outputs))
    assert catalog.impact("a.x") == {"c.x": DIRECT, **VIA_JOB}
    assert catalog.impact("silent.x")["d.x"] == ("possible", 1)


@pytest.mark.parametrize(("types", "verdict"), [(["DIRECT"], "safe"), ([], "unknown")])
def test_only_typed_column_lineage_is_complete(catalog, cast, types, verdict):
    send(
        event(
            "COMPLETE", [dataset("a", columns="x y")], [made_from("b", x=reference("a.x", *types))]
        )
    )
    assert (
        cast.viewer.post("/api/v1/check", {"sql": "ALTER TABLE a DROP y"}).json()["verdict"]
        == verdict
    )


def test_indirect_inputs_filter_and_masking_offers_a_block(catalog):
    output = made_from(
        "b", [reference("a.k", "INDIRECT")], x=reference("a.x", "DIRECT", masking=True)
    )
    send(event("COMPLETE", ["a"], [output]))
    assert catalog.impact("a.k")["b.x"] == ("indirect", 1)
    catalog.tag("a.x")
    assert (
        len(
            edges_to_offer(
                entity_tags_of(CatalogReader.unrestricted()), catalog.tag_named("PII").pk
            )
        )
        == 1
    )


def test_the_sql_of_a_run_brings_the_join_keys_that_untyped_lineage_lacks(catalog):
    query = "select a.x from a join c on a.id = c.id"
    send(
        event(
            "COMPLETE",
            ["s.a", "s.c"],
            [made_from("s.b", x=reference("s.a.x"))],
            sql={"query": query},
        )
    )
    assert catalog.impact("c.id")["s.b.x"] == ("indirect", 1)
    assert catalog.show("load")["properties"]["source code"] == query


def test_explicit_lineage_outranks_the_rest(catalog):
    entry = {
        "type": "DATASET",
        "namespace": "db",
        "name": "b",
        "fields": {"x": {"inputs": [reference("c.x")]}},
    }
    send(event("COMPLETE", ["a", "c"], [A_TO_B], lineage={"entries": [entry]}))
    assert set(catalog.impact("b", upstream=True)) == {"c", "c.x", "load"}


def test_an_edge_ends_once_its_job_has_long_written_without_it(catalog):
    send(event("COMPLETE", ["a", "old"], ["b", "yearly"]))
    send(event("COMPLETE", ["a"], ["b"], day=29), event("FAIL", ["a"], ["b"], day=35))
    assert "b" in catalog.impact("old")
    assert prune_runs(EPOCH + timedelta(days=30)) == 2
    send(event("COMPLETE", ["a"], ["b"], day=31))
    assert set(catalog.impact("old")) == {"yearly", "load"}
    edges = {
        (e.start.name, e.end.name): e
        for e in edges_of_job(CatalogReader.unrestricted(), catalog.id("load")).rows
    }
    assert (edges["a", "b"].first_at.date(), edges["a", "b"].last_at.day) == (EPOCH.date(), 5)


def test_a_drop_marks_the_dataset_until_it_is_written_again(catalog):
    drop = dataset("b", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    send(event("COMPLETE", ["a"], ["b"]), event("COMPLETE", ["b"], ["c"], job="next"))
    send(event("COMPLETE", [], [drop], job="tidy", day=1))
    assert catalog.show("b")["properties"]["dropped"] == "yes"
    assert "c" in catalog.impact("a")
    send(event("COMPLETE", ["a"], ["b"], day=2))
    assert "dropped" not in catalog.show("b")["properties"]


def test_a_symlink_and_a_rename_each_make_one_dataset_of_two(catalog):
    files = dataset(
        "/data/b", "s3://lake", symlinks={"identifiers": [{"namespace": "db", "name": "b"}]}
    )
    send(event("COMPLETE", ["b"], ["c"], job="next"), event("COMPLETE", ["a"], [files]))
    catalog.tag("c")
    change = {
        "lifecycleStateChange": "RENAME",
        "previousIdentifier": {"namespace": "db", "name": "c"},
    }
    send(event("COMPLETE", [], [dataset("d", lifecycleStateChange=change)], job="move"))
    assert set(catalog.impact("a")) == {"load", "b", "next", "d"}
    assert catalog.show("d")["tags"] == ["PII"]
    send(event("COMPLETE", ["a"], [files], day=1))
    assert [run.job.name for run in runs_named(catalog, "b")] == ["load", "load", "next"]
    assert "data" not in catalog.names()


def test_facets_describe_and_can_be_deleted(catalog):
    facets = {
        "documentation": {"description": "All orders"},
        "ownership": {"owners": [{"name": "team:sales"}]},
        "tags": {
            "tags": [
                {"key": "pii", "value": "true", "field": "x"},
                {"key": "tier", "value": "gold"},
            ]
        },
    }
    send(event("COMPLETE", [dataset("shop.sales.a", columns="x", **facets)], ["b"]))
    shown = catalog.show("/db/shop/sales/a")
    assert shown["properties"] == {
        "description": "All orders",
        "owner": "team:sales",
        "namespace": "db",
        "name in namespace": "shop.sales.a",
    }
    assert (shown["tags"], catalog.show("a.x")["tags"]) == (["tier: gold"], ["PII"])
    send(event("COMPLETE", [dataset("shop.sales.a", ownership={"_deleted": True})], ["b"], day=1))
    assert set(shown["properties"]) - set(catalog.show("sales.a")["properties"]) == {"owner"}


@pytest.mark.parametrize("alias_first", [True, False])
def test_an_alias_joins_a_scan_to_a_pipeline(catalog, alias_first):
    scan = BatchBuilder()
    row = scan.provider("PostgreSQL")
    for name, kind in (("prod", "Database"), ("SALES", "Schema"), ("A", "Table"), ("X", "Column")):
        row = scan.entity(row, name, kind)
    catalog.commit(scan)
    catalog.tag("/PostgreSQL/prod/SALES/A/X")
    output = made_from("b", x=reference("prod.sales.a.x")) | {"namespace": "s3://lake"}
    steps = [
        lambda: send(event("COMPLETE", ["prod.sales.a"], [output])),
        lambda: add_alias(
            CatalogReader.unrestricted(), "db", catalog.id("/PostgreSQL/prod"), EDITOR
        ),
    ]
    steps.pop(alias_first)()
    assert serialize(HealthSerializer, health_of(CatalogReader.unrestricted(), ["look_alike"]))[
        "totals"
    ]["look_alike"] == (not alias_first)
    steps.pop()()
    send(event("COMPLETE", ["prod.sales.a"], [output], day=1))
    assert catalog.inheritors() == {"b.x", "load"}
    assert len(runs_named(catalog, "/PostgreSQL/prod/SALES/A")) == 2
    assert {name for name in catalog.names() if name.lower().endswith("a.x")} == {"prod.SALES.A.X"}
