"""A restricted user is told that runs, edges and aliases are hidden, and not that none exist."""

import pytest

from tests.runs.test_field_operations import ALWAYS, JSON, ROUTE, passengers
from tests.support.events import event, send


def grant(cast, *paths):
    for path in paths:
        answer = cast.admin.post("/grants", {"holder": "viewer", "path": path})
        assert answer.status_code == 302


def test_the_runs_of_a_hidden_job_are_said_to_be_hidden(catalog, cast):
    send(*(event("COMPLETE", ["a"], ["b"], job="payroll", day=day) for day in (0, 1)))
    grant(cast, "a")
    page = cast.viewer.get(f"/entities/{catalog.id('a')}/runs").text
    assert "2 runs are hidden from you" in page
    assert "on record" not in page
    assert "payroll" not in page
    answer = cast.viewer.get("/api/v1/runs?entity=a").json()
    assert answer == {"total": 0, "results": [], "edges": [], "hidden": 2}
    assert "hidden" not in cast.admin.get("/api/v1/runs?entity=a").json()


def test_a_dataset_without_runs_still_says_so(catalog, cast):
    catalog.load("a.x", "b.x")
    grant(cast, "a")
    assert "No run of it is on record" in cast.viewer.get(f"/entities/{catalog.id('a')}/runs").text


def test_a_jobs_hidden_edges_and_error_are_said_to_be_hidden(catalog, cast):
    failure = {"errorMessage": {"message": "Cannot read salaries"}}
    send(event("FAIL", ["salaries"], ["b"], run_facets=failure))
    grant(cast, "load", "b")
    page = cast.viewer.get(f"/entities/{catalog.id('load')}/runs").text
    assert "1 edge is hidden from you" in page
    assert "The error message is hidden from you" in page
    assert "salaries" not in page
    answer = cast.viewer.get("/api/v1/runs?entity=load").json()
    (run,) = answer["results"]
    assert (answer["hidden_edges"], run["error"], run["error_hidden"]) == (1, "", True)


@pytest.fixture
def aliases(catalog, cast):
    catalog.load("a.x")
    for namespace in ("postgres://one", "postgres://two", "postgres://three"):
        body = {"namespace": namespace, "path": "/P"}
        assert cast.steward.post("/api/v1/aliases", body, JSON).status_code == 200


def test_aliases_are_said_to_be_hidden(cast, aliases):
    grant(cast, "a")
    page = cast.viewer.get("/aliases").text
    assert "3 aliases are hidden from you" in page
    assert "no aliases" not in page
    assert cast.viewer.get("/api/v1/aliases").json() == {"total": 0, "results": [], "hidden": 3}


def test_aliases_are_paged_only_when_a_limit_is_given(cast, aliases):
    whole = cast.viewer.get("/api/v1/aliases").json()
    assert (whole["total"], len(whole["results"])) == (3, 3)
    part = cast.viewer.get("/api/v1/aliases?limit=1&offset=1").json()
    assert part == {"total": 3, "results": whole["results"][1:2]}


def test_hidden_operations_are_not_said_to_be_none(catalog, cast):
    cast.steward.post("/api/v1/field-operations", passengers().as_json(), JSON)
    grant(cast, "passenger")
    page = cast.viewer.get(f"/entities/{catalog.id('passenger')}/operations?field=id").text
    assert "hidden from you" in page
    assert "No operation made or used" not in page
    for path in ("passenger/lineage", "passenger/lineage/fields"):
        url = f"{ROUTE}/{path}?{ALWAYS}"
        assert cast.viewer.get(url).headers["Headwater-Hidden"]
        assert "Headwater-Hidden" not in cast.admin.get(url).headers
    hidden_dataset = cast.viewer.get(f"{ROUTE}/passengerList/lineage/fields?{ALWAYS}")
    assert "Headwater-Hidden" not in hidden_dataset.headers
