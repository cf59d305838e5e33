"""Types, the place of a job's code, statistics, data quality and a run's tags."""

import pytest

from catalog.read.reader import CatalogReader
from lineage.formats.runs.events import read_event
from tests.runs.test_hidden_runs import grant
from tests.support.events import dataset, event, send

TESTS = [
    {"assertion": "not_null", "column": "x", "success": True},
    {"assertion": "relationships", "name": "b_in_salaries", "success": False, "actual": 3},
    {"assertion": "unique", "column": "x", "success": False, "status": "skip"},
]


def counted(day):
    metrics = {"rowCount": 9, "columnMetrics": {"x": {"nullCount": 1, "max": 7.5}}}
    source = dataset("salaries") | {"inputFacets": {"inputStatistics": {"rowCount": 4321}}}
    target = dataset(
        "b", columns="x", dataQualityMetrics=metrics, dataQualityAssertions={"assertions": TESTS}
    )
    target["outputFacets"] = {"outputStatistics": {"rowCount": 100 + day, "size": 2048}}
    return event(
        "COMPLETE",
        [source],
        [target],
        day=day,
        run_facets={"tags": {"tags": [{"key": "from", "value": f"salaries-{day}"}]}},
        sourceCodeLocation={"url": "https://me:secret@git.example/load.py", "version": f"v{day}"},
    )


def test_figures_and_tags_are_shown_and_make_no_revision(catalog, cast):
    assert (send(counted(0)), send(counted(2), counted(1))) == (1, 0)
    run = cast.admin.get("/api/v1/runs?entity=load").json()["results"][0]
    figures = {each["dataset"]["path"].rpartition("/")[2]: each for each in run["figures"]}
    assert (run["code_version"], run["tags"][0]["value"]) == ("v2", "salaries-2")
    assert (figures["salaries"]["read"]["rows"], figures["b"]["written"]["bytes"]) == (4321, 2048)
    latest = cast.admin.get("/api/v1/runs?entity=b").json()["latest_figures"]
    assert (latest["written"]["rows"], latest["measured"]["columns"][0]["max"]) == (102, 7.5)
    assert [test["result"] for test in latest["assertions"]] == ["passed", "failed", "skipped"]
    assert "102 rows, 2,048 bytes" in cast.admin.get(f"/entities/{catalog.id('b')}").text
    assert "1 of 3 tests passed" in cast.admin.get(f"/entities/{catalog.id('load')}/runs").text
    job = cast.admin.get(f"/entities/{catalog.id('load')}").text
    assert '<a href="https://git.example/load.py"' in job


def test_a_restricted_user_learns_nothing_of_a_hidden_dataset_or_job(catalog, cast):
    send(counted(0))
    grant(cast, "b")
    assert "100 rows" not in cast.viewer.get(f"/entities/{catalog.id('b')}").text
    grant(cast, "load")
    pages = [f"/entities/{catalog.id('load')}/runs", f"/entities/{catalog.id('b')}"]
    for url in [*pages, "/api/v1/runs?entity=load", "/api/v1/runs?entity=b"]:
        text = cast.viewer.get(url).text
        assert "Failed" in text or "failed" in text
        assert "salaries" not in text
        assert "4,321" not in text
    (run,) = cast.viewer.get("/api/v1/runs?entity=load").json()["results"]
    assert (run["hidden_tags"], run["hidden_figures"], len(run["figures"])) == (1, 1, 1)


def test_a_dataset_event_gives_figures_and_only_a_web_address_is_a_link(catalog, cast):
    described = dataset("d", dataQualityMetrics={"rowCount": 7})
    send({"eventTime": "2026-01-01T00:00:00Z", "dataset": described})
    send(event(sourceCodeLocation={"url": "javascript:alert(1)"}))
    assert "7 rows" in cast.admin.get(f"/entities/{catalog.id('d')}").text
    assert '<dd class="text">javascript:' in cast.admin.get(f"/entities/{catalog.id('load')}").text


@pytest.mark.parametrize("order", [1, -1])
def test_a_stated_type_holds_in_any_order(catalog, order):
    view = dataset("v", datasetType={"datasetType": "view", "subType": "MATERIALIZED"})
    send(*[event(inputs=["v"], job="a reader"), event(outputs=[view], job="writer")][::order])
    assert CatalogReader.unrestricted().describe_one(catalog.id("v")).type == "Materialized View"


@pytest.mark.parametrize("junk", [5, "x", [1], {"rowCount": "x", "assertions": [1], "url": []}])
def test_a_malformed_figure_does_not_refuse_the_event(junk):
    names = ["datasetType", "dataQualityMetrics", "dataQualityAssertions", "outputStatistics"]
    output = dataset("b", **dict.fromkeys(names, junk))
    read = read_event(event(outputs=[output], run_facets={"tags": junk}, sourceCodeLocation=junk))
    assert '["output", "db", "b"]' in read.facets
