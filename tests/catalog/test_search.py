import pytest

from catalog.read.reader import CatalogReader
from catalog.read.search.facets import FACETS
from catalog.read.search.query import SearchQuery
from tests.support.estate import short


def found(typed):
    return [short(entity) for entity in CatalogReader.unrestricted().search(typed).entities[:100]]


@pytest.fixture
def estate(catalog):
    catalog.load(
        "sales.customer_email > job.email > mart.email",
        "sales.CustomerID",
        "sales.größe",
        "sales.prénom",
        "sales.urn:x:1",
        "sales.%",
        "sales.顧客番号",
        "email_log.sent",
        properties={
            "sales": {"description": "Nightly invoices", "owner": "Ana Silva"},
            "mart": {"owner": ["Finance", "Ana Silva"]},
            "email_log.sent": {"COLUMN_TYPE": "TIMESTAMP"},
            "job": {"source code": "SELECT classified"},
        },
    )


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("customer id", "sales.CustomerID"),
        ("customerid", "sales.CustomerID"),
        ("customeremail", "sales.customer_email"),
        ("CUST EMA", "sales.customer_email"),
        ("stomer_em", "sales.customer_email"),
        ("mart.email", "mart.email"),
        ("sales email", "sales.customer_email"),
        ("/P/sales/CustomerID", "sales.CustomerID"),
        ("GRÖSSE", "sales.größe"),
        ("prenom", "sales.prénom"),
        ("urn:x:1", "sales.urn:x:1"),
        ("%", "sales.%"),
        ("番号", "sales.顧客番号"),
        ("invoices", "sales"),
        ("timestamp", "email_log.sent"),
    ],
)
def test_what_people_type_finds_what_they_mean(estate, typed, first):
    assert found(typed)[0] == first
    assert not CatalogReader.unrestricted().search(typed).forgave_typos


@pytest.mark.parametrize("typed", ["invoces", "invoicces", "invoises", "invioces"])
def test_one_typo_is_forgiven_and_said_to_be(estate, typed):
    assert found(typed) == ["sales"]
    assert CatalogReader.unrestricted().search(typed).forgave_typos


def test_exact_names_come_first_and_the_insides_of_scripts_last(estate):
    assert found("email") == ["mart.email", "email_log", "sales.customer_email", "job.email"]


@pytest.mark.parametrize(
    "typed", ["", "invxxces", "classified", "email invoices", '" OR * NEAR(', "_"]
)
def test_what_is_not_there_is_not_found(estate, typed):
    assert found(typed) == []


def test_filters_narrow_and_an_owner_is_inherited(estate):
    assert found("email type:table") == ["email_log"]
    assert found("email owner:ana") == ["mart.email", "sales.customer_email"]
    assert found('TYPE:table owner:"ana silva" owner:nobody') == ["mart", "sales"]
    assert found("email role:process provider:p") == ["job.email"]


def test_facets_count_the_results(estate):
    results = CatalogReader.unrestricted().search("email")
    assert results.facet_counts("type") == [("Column", 2), ("ColumnFlow", 1), ("Table", 1)]
    assert results.facet_counts("owner") == [("Ana Silva", 2), ("Finance", 1)]


def test_the_index_follows_imports(catalog):
    catalog.load("a.alpha", properties={"a": {"description": "before"}})
    catalog.load("a.omega", properties={"a": {"description": "after"}})
    assert [found(word) for word in ("alpha", "before", "omega", "after")] == [
        [],
        [],
        ["a.omega"],
        ["a"],
    ]


def test_pages_of_results_neither_overlap_nor_skip(catalog):
    catalog.load(*(f"t{n}.amount" for n in range(30)))
    results = CatalogReader.unrestricted().search("amount")
    assert (
        len({entity.id for start in (0, 12, 24) for entity in results.entities[start : start + 12]})
        == 30
    )


def test_a_filter_survives_being_written_and_read_again():
    query = SearchQuery("x", ()).narrowed("owner", 'The "A" team')
    assert SearchQuery.parse(str(query), FACETS) == query


def test_common_and_rare_words_find_the_same_kinds_of_match(catalog):
    tables = [f"sales_{n}.net_amount_{n}" for n in range(150)]
    catalog.load(*tables, properties={"sales_77.net_amount_77": {"description": "Audited"}})
    assert len(found("sales net")) == 100
    assert CatalogReader.unrestricted().search("sales amount").total == 150
    assert found("sales audited amount") == found("sales 77 net") == ["sales_77.net_amount_77"]


def test_a_search_with_too_many_words_is_refused_and_not_cut(catalog, cast):
    words = [f"{first}{second}word" for first in "abc" for second in "abcdefghijk"]
    catalog.load("a", properties={"a": {"description": " ".join(words[:32])}})
    assert cast.viewer.get("/api/v1/search", {"q": " ".join(words[:32])}).json()["total"] == 1
    refused = cast.viewer.get("/api/v1/search", {"q": " ".join(words[:33])})
    assert refused.status_code == 400
    assert "at most 32 words" in refused.json()["detail"]
