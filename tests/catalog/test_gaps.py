"""What a gap concerns, and that gaps are kept as every claim is."""

import pytest

from catalog.batch.builder import BatchBuilder
from catalog.gaps import Cause
from catalog.read.reader import CatalogReader
from catalog.vocabulary import GAPS, Strength
from lineage.exports.bundles import ExportOptions, export_to
from tests.support.access import allow
from tests.support.estate import short
from tests.support.gaps import accept, gap, open_and_accepted, with_gaps

TABLES = ("Loan.fee", "Loan.id", "loan_2030.fee", "card.fee", "card.pin")


def concerned(at=None):
    """The datasets and columns that some open gap concerns, asked one at a time."""
    reader = CatalogReader.unrestricted(at)
    return {
        short(entity)
        for entity in reader.describe(reader.visible.nonzero()[0])
        if entity.role in ("dataset", "field") and reader.gaps_concerning([entity.id])
    }


def test_a_gap_concerns_what_it_names_and_nothing_else(catalog):
    catalog.load(*TABLES, source="tables")
    for stated, expected in [
        (gap("loan"), {"Loan"}),
        (gap("loan", "fee pin"), {"Loan", "Loan.fee"}),
        (gap("loan", "*"), {"Loan", "Loan.fee", "Loan.id"}),
        (gap("elsewhere.loan", "id"), {"Loan", "Loan.id"}),
        (gap("loan_*", "fee"), {"loan_2030", "loan_2030.fee"}),
        (gap("*", "fee"), {"Loan.fee", "loan_2030.fee", "card.fee"}),
        (gap("other", "fee"), set()),
        (gap(cause=Cause.FROM_OUTSIDE), set()),
    ]:
        catalog.load("job", properties=with_gaps(stated))
        assert concerned() == expected, stated.code
        assert open_and_accepted() == (1, 0)


def test_a_latent_gap_counts_from_when_its_table_is_imported_until_that_is_undone(catalog):
    catalog.load("job", properties=with_gaps(gap("card", "pin", is_latent=True)))
    assert open_and_accepted() == (0, 0)
    revision = catalog.load(*TABLES, source="tables").revision
    assert concerned() == {"card", "card.pin"}
    catalog.undo(revision)
    assert open_and_accepted() == (0, 0)
    assert concerned(at=revision) == {"card", "card.pin"}


def test_a_gap_follows_a_rename_of_what_it_names(catalog):
    catalog.load(*TABLES, "job", properties=with_gaps(gap("card", "pin")))
    catalog.rename("card.pin", "code")
    catalog.rename("card", "token")
    assert concerned() == {"token", "token.code"}


def test_an_undefined_table_protects_its_namesake_until_it_is_defined(catalog):
    def loan_in(provider, strength):
        builder = BatchBuilder()
        root = builder.provider(provider)
        builder.entity(root, "loan", "Table", strength=strength)
        return builder, root

    mart, root = loan_in("Mart", Strength.MENTIONS)
    stated = gap("loan", cause=Cause.UNDEFINED_TABLE, is_latent=True)
    mart.entity(root, "job", "Script", with_gaps(stated)["job"])
    catalog.commit(mart, "mart")
    assert open_and_accepted() == (0, 0)

    catalog.commit(loan_in("Core", Strength.DECLARES)[0], "core")
    reader = CatalogReader.unrestricted()
    assert reader.gaps_concerning([catalog.id("/Core/loan")])
    assert not reader.gaps_concerning([catalog.id("/Mart/loan")])

    catalog.commit(loan_in("Mart", Strength.DECLARES)[0], "mart's tables")
    assert open_and_accepted() == (0, 0)


def test_an_edge_that_is_not_complete_concerns_all_at_its_ends(catalog):
    catalog.load("a.x", "b.x", "c.x", "a > job > b")
    assert concerned() == {"a", "a.x", "b", "b.x"}
    assert open_and_accepted() == (1, 0)


@pytest.mark.parametrize(
    "properties",
    [
        {"error": "Unexpected token"},
        {GAPS: "{not a gap"},
        {"error": "Unexpected token", GAPS: gap("z", cause=Cause.UNDEFINED_TABLE).encode()},
    ],
)
def test_an_error_that_no_gap_explains_concerns_its_whole_source(catalog, properties):
    catalog.load("a.x", "job", properties={"job": properties})
    catalog.load("b.x", source="other")
    assert concerned() == {"a", "a.x"}
    marked = CatalogReader.unrestricted().has_gaps([catalog.id("a.x"), catalog.id("b.x")])
    assert marked.tolist() == [True, False]


def test_gaps_come_back_from_an_export(catalog, tmp_path):
    stated = gap("card", "pin", code='a "quoted",\n\\ größe')
    revision = catalog.load(*TABLES, "job", properties=with_gaps(stated)).revision
    export_to(tmp_path / "all.zip", CatalogReader.unrestricted(), ExportOptions())
    catalog.undo(revision)
    catalog.import_path(tmp_path / "all.zip", "copy")
    assert concerned() == {"card", "card.pin"}
    assert CatalogReader.unrestricted().all_gaps().rows[0].code == stated.code


def test_a_restricted_user_gets_a_cause_or_a_count(catalog, cast):
    catalog.load(*TABLES, "job", properties=with_gaps(gap("loan card", "fee")))
    allow(catalog, "viewer", "Loan")
    gaps = CatalogReader.for_user(cast.viewer.user).gaps_concerning([catalog.id("Loan.fee")])
    assert (gaps.total, gaps.hidden) == (0, 1)

    allow(catalog, "viewer", "job")
    (finding,) = cast.viewer.get("/api/v1/health?kind=script_error").json()["findings"]
    assert finding["concerns"] == {
        "total": 1,
        "hidden": 1,
        "items": [{"path": "/P/Loan/fee", "whole": False}],
    }

    accept(catalog, reason="The card table is empty")
    for address in (
        "/health?kind=accepted_gap",
        "/api/v1/health?kind=accepted_gap",
        "/api/v1/diff?before=0&after=2",
        "/diff?before=0&after=1",
        f"/entities/{catalog.id('job')}/history",
    ):
        answer = cast.viewer.get(address)
        assert answer.status_code == 200, address
        assert "job" in answer.text
        assert "card table" not in answer.text
        assert "loan card" not in answer.text
