import pytest

from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.write.properties import ANY_VERSION, edit_properties
from lineage.exports.bundles import ExportOptions, export_to
from lineage.health.checks import run_checks
from tests.support.access import allow
from tests.support.estate import EDITOR
from tests.support.gaps import accept, gap, open_and_accepted, with_gaps, withdraw

FEE = gap("loan", "fee")


def load(catalog, *gaps, **intent):
    return catalog.load("loan.fee > copy.fee", "job", properties=with_gaps(*gaps), **intent)


def messages():
    results = run_checks(CatalogReader.unrestricted())
    return {result.kind: result.findings[0].message for result in results if result.total}


def gap_changes(catalog, revision):
    totals = catalog.diff(revision - 1, revision)["totals"]["gaps"]
    return {change: count for change, count in totals.items() if count}


def latest_lines(catalog):
    return CatalogReader.unrestricted().history(catalog.id("job"))[0].changes


def test_accepting_is_a_revision_that_can_be_undone_or_withdrawn(catalog):
    load(catalog, FEE, gap("copy", line=2))
    revision = accept(catalog, keys=[FEE.key])
    assert accept(catalog, keys=[FEE.key]) is None
    assert open_and_accepted() == (1, 1)
    assert open_and_accepted(at=revision - 1) == (2, 0)
    assert gap_changes(catalog, revision) == {"accepted": 1}
    assert latest_lines(catalog) == ["Accepted a gap in job: “It only logs”"]

    undoing = catalog.undo(revision)
    assert open_and_accepted() == (2, 0)
    catalog.undo(undoing)
    assert gap_changes(catalog, withdraw()) == {"withdrawn": 1}
    assert latest_lines(catalog) == ["Withdrew the acceptance of a gap in job"]


def test_an_acceptance_outlasts_imports_edits_and_renames(catalog):
    load(catalog, FEE)
    catalog.describe("job", "Ours")
    accept(catalog)
    assert catalog.show("job")["properties"] == {"description": "Ours"}
    assert load(catalog, FEE).revision is None
    assert gap_changes(catalog, load(catalog, gap("loan", "fee", line=9)).revision) == {}
    catalog.describe("job", "")
    assert gap_changes(catalog, catalog.rename("job", "job2")) == {}
    assert open_and_accepted() == (0, 1)
    assert messages() == {}


def test_an_acceptance_lapses_in_the_open(catalog):
    load(catalog, FEE)
    accept(catalog)
    revision = load(catalog, gap("loan", "fee", code="Other text")).revision
    assert gap_changes(catalog, revision) == {"added": 1, "lapsed": 1}
    assert "“It only logs”" in messages()["lapsed_acceptance"]
    assert "1 open gap" in messages()["lapsed_acceptance"]

    catalog.load("loan.fee > copy.fee")
    assert list(messages()) == ["lapsed_acceptance"]
    withdraw()
    assert messages() == {}


def test_the_acceptance_of_incomplete_edges_lapses_with_their_ends_or_the_code(catalog):
    catalog.load("a.x", "b.x", "a > job > b")
    for statement, code in (("c > job", ""), ("c > job", "SELECT 2")):
        accept(catalog)
        assert "table_level_edge" not in messages()
        properties = {"job": {"source code": code}} if code else None
        result = catalog.load("a.x", "b.x", "a > job > b", statement, properties=properties)
        assert gap_changes(catalog, result.revision)["lapsed"] == 1
        assert open_and_accepted() == (1, 0)


def test_acceptances_come_back_from_an_export_and_can_be_withdrawn(catalog, tmp_path):
    revision = catalog.load("loan.fee", "a > job2 > b", "job", properties=with_gaps(FEE)).revision
    accepting = [accept(catalog), accept(catalog, "job2")]
    export_to(tmp_path / "all.zip", CatalogReader.unrestricted(), ExportOptions())
    for number in (*accepting, revision):
        catalog.undo(number)
    catalog.import_path(tmp_path / "all.zip", "copy")
    assert open_and_accepted() == (0, 2)
    withdraw()
    assert open_and_accepted() == (1, 1)
    assert "lapsed_acceptance" not in messages()


def test_bad_acceptances_are_refused(catalog):
    load(catalog, FEE)
    for given, cause in [
        ({"reason": " \n"}, "Give a reason"),
        ({"reason": "x" * 2_001}, "at most 2,000"),
        ({"keys": [FEE.key, "0"]}, "no gap “0”"),
        ({"process": "loan"}, "no gap in loan"),
    ]:
        with pytest.raises(HeadwaterError, match=cause):
            accept(catalog, **given)
    forged = {"headwater:accepted gaps": [f"{FEE.key} Fine"]}
    with pytest.raises(HeadwaterError, match="reserved"):
        edit_properties(
            CatalogReader.unrestricted(), catalog.id("job"), forged, ANY_VERSION, EDITOR
        )
    assert open_and_accepted() == (1, 0)


def test_only_a_steward_who_sees_all_accepts_by_route_or_page(catalog, cast):
    load(catalog, FEE, gap("copy", line=2))
    page = f"/entities/{catalog.id('job')}/accept?key={FEE.key}"
    body = {"process": "job", "key": [FEE.key], "reason": "Fine"}
    removal = f"/api/v1/acceptances?process=job&key={FEE.key}"

    def statuses(client):
        return [
            client.post("/api/v1/acceptances", body, "application/json").status_code,
            client.delete(removal).status_code,
            client.post(page, {"reason": "Fine", "others": "on"}).status_code,
        ]

    assert statuses(cast.viewer) == [403, 403, 403]
    assert page not in cast.viewer.get("/health").text
    assert page in cast.steward.get("/health").text
    assert statuses(cast.steward) == [200, 200, 302]
    allow(catalog, "steward", "job")
    assert statuses(cast.steward) == [403, 403, 403]
    assert open_and_accepted() == (0, 2)
