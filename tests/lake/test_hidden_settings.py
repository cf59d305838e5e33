"""What a restricted user is told of a view, a relation or a pattern that is hidden from them."""

import pytest

from catalog.models import Intake
from tests.support.lake import column, dataset, load

JSON = "application/json"


@pytest.fixture
def lake(catalog, cast):
    """The steward sees the view `totals` and the table `sales`, but not `payroll`."""
    load(
        catalog,
        dataset("payroll", RegularExpression="^pay_"),
        dataset("sales"),
        dataset("totals", column("amount"), ViewDefinition="SELECT a AS amount FROM payroll"),
    )
    for parent, child, kind in (("payroll", "totals", "ViewOf"), ("payroll", "sales", "Other")):
        body = {"parent": parent, "child": child, "kind": kind}
        assert cast.admin.post("/api/v1/relations", body, JSON).status_code == 200
    for path in ("totals", "sales"):
        assert cast.admin.post("/grants", {"holder": "steward", "path": path}).status_code == 302


@pytest.mark.parametrize("route", ["transfer-query", "deployments"])
def test_a_view_with_a_hidden_definition_is_refused_and_not_taken_for_a_table(cast, lake, route):
    url = f"/api/v1/{route}?entity=totals&file=x.csv"
    assert "CREATE OR REPLACE VIEW" in cast.admin.get(url).text
    answer = cast.steward.get(url)
    assert (answer.status_code, "hidden from you" in answer.text) == (403, True)
    assert "payroll" not in answer.text
    assert cast.steward.get(f"/api/v1/{route}?entity=sales&file=x.csv").status_code == 200


def test_a_view_with_a_hidden_definition_cannot_be_marked_as_deployed(catalog, cast, lake):
    assert cast.steward.post("/api/v1/deployments", {"entity": "totals"}, JSON).status_code == 403
    assert cast.steward.post(f"/entities/{catalog.id('totals')}/deployed").status_code == 403
    assert not Intake.objects.exists()


def test_the_page_of_such_a_view_shows_its_columns_and_no_sql(catalog, cast, lake):
    page = cast.steward.get(f"/entities/{catalog.id('totals')}/loading").text
    assert "definition is hidden from you" in page
    assert "amount" in page
    assert "CREATE" not in page
    assert "payroll" not in page


def test_a_relation_to_a_hidden_dataset_is_said_to_be_hidden(catalog, cast, lake):
    page = cast.steward.get(f"/entities/{catalog.id('sales')}/loading").text
    assert "1 relation is hidden from you" in page
    assert "related to no other" not in page
    answer = cast.steward.get("/api/v1/relations?entity=sales").json()
    assert answer == {"total": 0, "results": [], "hidden": 1}


def test_relations_are_paged_only_when_a_limit_is_given(cast, lake):
    whole = cast.admin.get("/api/v1/relations?entity=payroll").json()
    assert (whole["total"], len(whole["results"])) == (2, 2)
    part = cast.admin.get("/api/v1/relations?entity=payroll&limit=1&offset=1").json()
    assert part == {"total": 2, "results": whole["results"][1:]}


def test_a_file_of_a_hidden_dataset_is_not_said_to_match_nothing(cast, lake):
    def detail(name):
        body = {"name": name, "date": "2024-01-01"}
        return cast.steward.post("/api/v1/assets", body, JSON).json()["detail"].replace(name, "")

    assert "hidden from you" in detail("pay_1.csv")
    assert detail("pay_1.csv") == detail("other.csv")
