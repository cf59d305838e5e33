"""When a job's column lineage counts as complete. The table s.a has the columns x, y and z."""

import pytest

from catalog.gaps import Gap
from catalog.read.reader import CatalogReader
from lineage.formats.runs.events import read_event
from lineage.formats.runs.facets import lineage_in_facets
from lineage.formats.runs.operations import Operations
from lineage.formats.runs.recordings import OPERATIONS, lineage_in_operations, read_recording
from tests.support.events import dataset, event, made_from, reference, send

FILES = "s3://lake"
SERVER = "postgres://db:5432"
SPARK = {"jobType": {"integration": "SPARK"}}
FAILURE = {"extractionError": {"totalTasks": 2, "failedTasks": 1, "errors": []}}


def copy(namespace=FILES, *, filters=False, written="x", read="x y z", **others):
    """A run that copies x from s.a to s.b, and perhaps filters by it."""
    source = {"namespace": namespace}
    whole = [reference("s.a.x", "INDIRECT") | source] if filters else []
    output = made_from("s.b", whole, x=reference("s.a.x", "DIRECT") | source)
    output["facets"] |= dataset("s.b", columns=written)["facets"]
    return event("COMPLETE", [dataset("s.a", namespace, read)], [output], **others)


def lineage_of(document):
    run = read_event(document)
    return lineage_in_facets(run.subject, run.facets)


def doubted(document):
    """The columns of s.a that an edge or a gap says the run may need, besides x."""
    lineage = lineage_of(document)
    edges = [edge for edge in lineage.edges if edge.start.name == "s.a"]
    names = {edge.start.field for edge in edges}
    if any(edge.is_table_level and not edge.is_complete for edge in edges):
        names.update("yz")
    for gap in (Gap.decode(each.encoded) for each in lineage.gaps):
        if any(name[-1] == "a" for name in gap.tables):
            names.update("yz" if "*" in gap.columns else gap.columns)
            names.update(set("yz") - set(gap.spared_columns or "yz"))
    return "".join(sorted(names & set("yz")))


def sql(query):
    return {"sql": {"query": query}}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (copy(), ""),
        (copy(**SPARK), ""),
        (copy(run_facets=FAILURE), "yz"),
        (copy(run_facets={"extractionError": {"failedTasks": 0}}), ""),
        (copy(run_facets={"extractionError": {"errors": "odd"}}), "yz"),
        (copy(run_facets={"spark_unknown": {"inputs": []}}), "yz"),
        (copy(written="x other"), "yz"),
        (copy(SERVER), "yz"),
        (copy(SERVER, filters=True), ""),
        (copy(SERVER, filters=True, read="x y"), "z"),
        (copy(SERVER, filters=True, read=""), "yz"),
        (copy(SERVER, filters=True, **SPARK), "yz"),
        (copy(SERVER, read="x", **SPARK, **sql("select x from s.a where y > 0")), "y"),
        (copy(SERVER, **SPARK, **sql("insert into s.b select x from a")), "yz"),
        (copy(SERVER, **sql("insert into s.b select x from s.a where z")), "z"),
        (copy(written="x one", **sql("insert into s.b select x, 1 from s.a")), ""),
        (
            copy(**sql("insert into log (y) select y from s.a; insert into s.b select x from s.a")),
            "y",
        ),
        (copy(**sql("frobnicate s.a")), "yz"),
        (copy(**sql("select x from s.a" + " " * 200_000)), "yz"),
        (copy(run_facets={"ours": {"checked": ["Y"]}, "nominalTime": {"zone": "z"}}), "y"),
        (copy(sourceCode={"sourceCode": "run('select z from s.a')"}), "z"),
        (event("COMPLETE", [], [], **sql("select y from s.a")), "y"),
        (event("COMPLETE", ["s.a"], ["s.b"], lineage={"entries": []}), "yz"),
    ],
)
def test_what_a_run_may_need(document, expected):
    assert doubted(document) == expected


def test_a_constant_in_the_sql_still_needs_its_column():
    lineage = lineage_of(copy(written="x one", **sql("insert into s.b select x, 1 from s.a")))
    assert ("load", "one") in {(edge.start.name, edge.end.field) for edge in lineage.edges}


def test_a_dataset_that_a_program_only_reads_is_linked():
    operations = [
        {"name": "Look", "type": "READ", "source": "codes", "outputs": ["code"]},
        {"name": "Read", "type": "READ", "source": "a", "outputs": ["x"]},
        {"name": "Write", "type": "WRITE", "destination": "b", "inputs": ["x"]},
    ]
    run = read_recording({"program": "p", "run": "1", "time": 0, "operations": operations})
    edges = lineage_in_operations(run.subject, Operations.load(run.facets[OPERATIONS])).edges
    assert {edge.start.name for edge in edges if edge.is_table_level} == {"a", "codes"}
    assert not any(edge.is_complete for edge in edges)


def reasons(catalog, name):
    gaps = CatalogReader.unrestricted().gaps_concerning([catalog.id(name)])
    return [gap.reason for gap in gaps.rows]


@pytest.mark.parametrize("step", [1, -1])
def test_one_runs_doubt_lasts_as_its_edges_would_in_any_order(catalog, step):
    send(*[copy(run_facets=FAILURE), copy(day=1)][::step])
    assert reasons(catalog, "s.a.y") == [
        "The job reports that its lineage is partial (extractionError)."
    ]
    send(copy(day=31))
    assert reasons(catalog, "s.a.y") == []


def test_a_column_that_a_jobs_schema_lacks_is_in_doubt(catalog):
    send(copy(SERVER, filters=True, read="x y"))
    assert reasons(catalog, "s.a") == []
    send({"eventTime": "2026-01-01T00:00:00Z", "dataset": dataset("s.a", SERVER, "x y z")})
    assert (len(reasons(catalog, "s.a.z")), reasons(catalog, "s.a.y")) == (1, [])
