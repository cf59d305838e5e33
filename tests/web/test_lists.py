"""What lists and search show of scripts, descriptions, providers, reports, scans and logs."""

import json
import re

import pytest

from catalog.batch.builder import BatchBuilder
from frontend.markdown import as_html, excerpt
from lineage.scans.connections import ConnectionOptions, save_connection
from tests.support.access import allow
from tests.support.logs import SHOP, import_text, log_text
from tests.support.needs import sample


def listed(response):
    """The names in a page's list of entities."""
    return re.findall(r'<a class="name" href="/entities/\d+">([^<]*)</a>', response.text)


@pytest.fixture
def script(catalog):
    """The script `copy` moves `mail` and `mail_kind`, through ports of those names."""
    builder = BatchBuilder()
    provider = builder.provider("P")
    first, second = (builder.entity(provider, name, "Table") for name in ("first", "second"))
    copy = builder.entity(provider, "copy", "Script")
    for name in ("mail", "mail_kind"):
        port = builder.entity(copy, name, "ColumnFlow")
        builder.edge(builder.entity(first, name, "Column"), port)
        builder.edge(port, builder.entity(second, name, "Column"))
    catalog.commit(builder)


def test_search_lists_a_script_once_in_place_of_its_ports(catalog, cast, script):
    found = cast.viewer.get("/search?q=mail")
    assert listed(found) == ["mail", "mail", "mail_kind", "mail_kind", "copy"]
    assert "5 results" in found.text
    assert f'Found in <a class="text" href="/entities/{catalog.id("copy.mail")}"' in found.text
    assert listed(cast.viewer.get("/search?q=mail type:Script")) == ["copy"]
    assert "ColumnFlow" not in cast.viewer.get("/search/suggestions?q=mail").text
    assert cast.viewer.get("/api/v1/search?q=mail").json()["total"] == 6


def test_ports_are_listed_for_whoever_asks_for_their_type(cast, script):
    assert "2 results" in cast.viewer.get("/search?q=type:ColumnFlow").text


def test_a_script_has_the_tags_of_its_ports_in_filters_and_counts(catalog, cast, script):
    catalog.tag("first.mail")
    assert listed(cast.viewer.get("/search?q=tag:PII")) == ["mail", "mail", "copy"]
    assert listed(cast.viewer.get("/search?q=own:PII")) == ["mail"]
    page = cast.viewer.get("/search?q=mail").text
    counts = re.findall(r'<span class="name">PII</span><span>(\d+)', page)
    assert counts == ["1", "2"]  # its own, and inherited


def test_search_does_not_name_a_script_by_a_port_that_is_hidden(catalog, cast, script):
    allow(catalog, "viewer", "first")
    assert listed(cast.viewer.get("/search?q=mail")) == ["mail", "mail_kind"]


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ("The **net** amount, in `EUR`.", "The net amount, in EUR."),
        ("See [the runbook](https://example.com/a_b).", "See the runbook."),
        ("# Orders\n\n- _paid_\n- sent\n\n1. first", "Orders • paid • sent 1. first"),
        ("Codes:\n\n| a | b |\n|---|---|\n| 1 | 2 |", "Codes: · a b · 1 2"),
        ("```sql\nSELECT 1\n```", "SELECT 1"),
        ("# of orders", "# of orders"),
        ("> 0 if paid", "> 0 if paid"),
        ("price*rate*100, or a * b * c", "price*rate*100, or a * b * c"),
        ("order_line_id in <table>", "order_line_id in <table>"),
        ("[" * 100_000, "[" * 20),
        ("", ""),
    ],
    ids=lambda text: text[:20],
)
def test_an_excerpt_loses_markdowns_marks_and_keeps_a_comments_signs(description, words):
    assert excerpt(description, 100) == words


@pytest.mark.parametrize(
    "costly",
    ["![" * 50_000, "- a\n" * 20_000, "*_" * 20_000, f"{'|a' * 300}\n{'|-' * 300}" + "\na" * 300],
    ids=["brackets", "lines", "marks", "a table of short rows"],
)
def test_a_description_that_is_costly_to_render_is_shown_as_text(costly):
    html = as_html(f"<b>**x**\n\n{costly}")
    assert html.startswith("<p>&lt;b&gt;**x**</p>")
    assert re.sub(r"<.*?>|\s", "", html).endswith(re.sub(r"\s", "", costly))


def test_no_list_shows_markdown_or_lets_it_become_markup(catalog, cast):
    catalog.load("a.x")
    for name in ("/P", "a", "a.x"):
        catalog.describe(name, "A **bold** &lt;b&gt;")
    for url in ("/", "/search?q=x", f"/entities/{catalog.id('/P')}"):
        page = cast.viewer.get(url).text
        assert "A bold &lt;b&gt;" in page
        assert "**" not in page


def test_dbts_descriptions_are_rendered_on_their_own_pages(catalog, cast):
    manifest = json.loads(sample("dbt/jaffle_shop/manifest.json").read_text())
    column = manifest["nodes"]["model.jaffle_shop.customers"]["columns"]["customer_id"]
    column["description"] = "The **key**."
    import_text(catalog, "manifest.json", json.dumps(manifest))
    page = cast.viewer.get(f"/entities/{catalog.id('main.customers.customer_id')}").text
    assert "The <strong>key</strong>." in page


def test_a_provider_has_the_icon_of_its_kind(catalog, cast):
    builder = BatchBuilder()
    for name, technology, holds in [
        ("A", "PostgreSQL", "Thing"),
        ("B", "Oracle scripts", "Thing"),
        ("C", "", "Schema"),
        ("D", "", "Thing"),
        ("kafka://oracle.example.com", "", "Thing"),
        ("Power BI", "", "Thing"),
        ("s3://lake", "", "Thing"),
    ]:
        provider = builder.provider(name, {"technology": technology} if technology else {})
        builder.entity(provider, "x", holds)
    catalog.commit(builder)

    def icons(url):
        return re.findall(r'role-container"><svg[^#]*#([\w-]+)', cast.viewer.get(url).text)

    kinds = ["database", "code", "database", "server", "ripple", "chart-bar", "bucket"]
    assert icons("/providers") == kinds
    assert icons(f"/entities/{catalog.id('/A')}")[0] == "database"


def test_the_list_of_reports_has_whole_reports_that_the_user_may_see(catalog, cast):
    builder = BatchBuilder()
    provider = builder.provider("P")
    builder.entity(provider, "orders", "Table")
    builder.entity(builder.entity(provider, "Margins", "Report"), "total", "Report Field")
    builder.entity(builder.entity(provider, "Sales", "Tableau Workbook"), "Map", "Tableau Sheet")
    catalog.commit(builder)
    assert listed(cast.admin.get("/browse/reports")) == ["Margins", "Sales"]
    assert listed(cast.admin.get("/browse/reports?filter=sal")) == ["Sales"]
    allow(catalog, "viewer", "Margins")
    assert listed(cast.viewer.get("/browse/reports")) == ["Margins"]


def test_logs_and_scans_are_listed_but_not_for_a_restricted_user(catalog, cast):
    import_text(catalog, "shop.sql", SHOP)
    rows = [(days_ago, "billing", "SELECT total FROM orders") for days_ago in (12, 2)]
    import_text(catalog, "nightly.csv", log_text(*rows))
    save_connection(ConnectionOptions("postgresql://db/shop", source="nightly scan"), by="a test")
    logs = cast.steward.get("/query-logs")
    assert "<td>10 days</td>" in logs.text
    assert listed(logs) == ["billing"]
    assert "nightly scan" in cast.steward.get("/scans").text
    allow(catalog, "viewer", "customers")
    for url in ("/query-logs", "/scans"):
        assert "nightly" not in cast.viewer.get(url).text
