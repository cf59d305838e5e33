"""Code, and messages that quote it, show only to someone who sees all that it may name."""

import random

import pytest

from catalog.batch import IdRow
from catalog.read.reader import CatalogReader
from tests.support.access import allow
from tests.support.estate import Estate
from tests.support.sql import write_files

UNPARSED = "SELECT salary FROM payroll WHERE ((("


@pytest.fixture
def script(catalog, cast, tmp_path):
    """A script that a viewer may see. Its second version has a statement that cannot be read."""
    tables = "CREATE TABLE payroll (salary int); CREATE TABLE a (x int); CREATE TABLE b (x int);"
    load = "INSERT INTO b SELECT x FROM a;"
    for number, text in enumerate((load, f"{load}\n{UNPARSED};")):
        catalog.import_path(write_files(tmp_path / f"v{number}", ddl=tables, nightly=text))
    allow(catalog, "viewer", "a", "b", "nightly.sql")
    return catalog.id("nightly.sql")


@pytest.mark.parametrize(
    "address",
    [
        "/entities/{}",
        "/entities/{}/history",
        "/entities/{}/code",
        "/api/v1/entities/{}",
        "/api/v1/entities/{}/history",
    ],
)
def test_a_statement_that_could_not_be_read_is_not_quoted(cast, script, address):
    assert "payroll" in cast.admin.get(address.format(script)).text
    assert "payroll" not in cast.viewer.get(address.format(script)).text


def test_the_page_says_that_the_code_is_hidden(cast, script):
    assert "hidden from you" in cast.viewer.get(f"/entities/{script}").text
    assert "hidden from you" not in cast.admin.get(f"/entities/{script}").text


@pytest.mark.parametrize("typed", ["salary", "salry", "nightly payroll"])
def test_a_script_is_not_found_by_the_words_of_its_hidden_error(cast, script, typed):
    def found(client):
        return [row["id"] for row in client.get("/api/v1/search", {"q": typed}).json()["results"]]

    assert script in found(cast.admin)
    assert found(cast.viewer) == []


@pytest.mark.parametrize("name", ["ERROR", "warning", "Expression", "queryText"])
def test_the_rest_of_a_redacted_entity_is_still_shown_and_found(catalog, cast, name):
    properties = {"job": {name: "uses payroll", "description": "Runs at midnight"}}
    catalog.load("payroll.x > job.x > b.x", properties=properties)
    allow(catalog, "viewer", "job", "b")

    shown = cast.viewer.get(f"/api/v1/entities/{catalog.id('job')}").json()
    assert shown["properties"] == {"description": "Runs at midnight"}
    assert cast.viewer.get("/api/v1/search?q=midnight").json()["total"] == 1
    assert cast.viewer.get("/api/v1/search?q=payroll").json()["total"] == 0


def test_hiding_an_edge_does_not_uncover_the_code_that_names_its_end(catalog, cast):
    catalog.load("payroll.x > job.x > b.x", properties={"job": {"source code": "uses payroll"}})
    catalog.unlink("payroll.x", "job.x")
    allow(catalog, "viewer", "job", "b")
    assert "payroll" not in cast.viewer.get(f"/api/v1/entities/{catalog.id('job')}").text


def test_a_hidden_owner_does_not_change_what_a_filter_finds(catalog, cast):
    catalog.load("a", "b", properties={"a": {"owner": "Ana Silva"}, "b": {"owner": "Ana"}})
    allow(catalog, "viewer", "a")
    assert cast.viewer.get("/api/v1/search", {"q": "owner:ana"}).json()["total"] == 1


def neighbours(edges, holder):
    """What the columns of a table or script touch, going on through the ports of scripts."""
    found = set()
    for steps in (edges, [(end, start) for start, end in edges]):
        frontier = {start for start, _ in steps if start.startswith(f"{holder}.")}
        seen = set()
        while frontier:
            reached = {end for start, end in steps if start in frontier} - seen
            seen |= reached
            frontier = {column for column in reached if column.startswith("job")}
        found |= seen
    return {column.partition(".")[0] for column in found}


@pytest.mark.parametrize("seed", range(12))
def test_code_is_readable_exactly_where_every_neighbour_is_visible(catalog, cast, seed):
    chance = random.Random(seed)
    holders = [f"t{n}" for n in range(7)] + [f"job{n}" for n in range(5)]
    columns = [f"{holder}.{name}" for holder in holders for name in "xy"]
    edges = [tuple(chance.sample(columns, 2)) for _ in range(14)]
    catalog.load(*columns, *(f"{start} {chance.choice('>~')} {end}" for start, end in edges))
    granted = set(chance.sample(holders, 9))
    allow(catalog, "viewer", *granted)

    reader = CatalogReader.for_user(cast.viewer.user)
    readable = {holder for holder in holders if reader.can_read_code(catalog.id(holder))}
    assert readable == {holder for holder in granted if neighbours(edges, holder) <= granted}


@pytest.mark.parametrize(("code", "is_shown"), [("TRUNCATE Payroll", False), ("TRUNCATE b", True)])
def test_code_that_names_a_hidden_table_is_hidden_without_any_edge(catalog, cast, code, is_shown):
    catalog.load("payroll.x", "b.x", "job", properties={"job": {"ViewDefinition": code}})
    allow(catalog, "viewer", "job", "b")
    assert (code in cast.viewer.get(f"/api/v1/entities/{catalog.id('job')}").text) == is_shown
    assert cast.viewer.get("/api/v1/search?q=truncate").json()["total"] == is_shown


@pytest.mark.parametrize(
    ("migration", "verdict"),
    [
        ("CREATE OR REPLACE VIEW pay AS SELECT 1 AS other", "unknown"),
        ("ALTER TABLE payroll DROP COLUMN IF EXISTS salary", "unknown"),
        ("ALTER TABLE a DROP COLUMN IF EXISTS salary", "safe"),
        ("CREATE TABLE fresh (x int)", "safe"),
    ],
)
def test_a_change_to_what_may_be_hidden_is_not_called_safe(
    catalog, cast, tmp_path, migration, verdict
):
    schema = """
        CREATE TABLE payroll (id int, salary int);
        CREATE TABLE a (x int);
        CREATE VIEW pay AS SELECT salary FROM payroll;
        CREATE VIEW total AS SELECT sum(salary) AS total FROM pay;
    """
    catalog.import_path(write_files(tmp_path / "estate", schema=schema))
    allow(catalog, "viewer", "a", "payroll.id")
    body = {"sql": migration, "dialect": "postgres"}
    assert cast.viewer.post("/api/v1/check", body, "application/json").json()["verdict"] == verdict


@pytest.mark.parametrize(
    "code", ['CREATE TABLE "Staff Bonus" (x int)', "CREATE TABLE cuts (x int)"]
)
def test_code_is_hidden_that_has_a_quoted_or_a_former_name_of_a_hidden_table(catalog, cast, code):
    catalog.load("bonus", "cuts", "job", properties={"job": {"source code": code}})
    catalog.rename("bonus", "Staff Bonus")
    catalog.rename("cuts", "leavers")
    allow(catalog, "viewer", "job")
    assert "CREATE TABLE" not in cast.viewer.get(f"/api/v1/entities/{catalog.id('job')}").text


@pytest.mark.parametrize("reference", ["payroll@hr", "/P/payroll"])
def test_a_reference_to_a_hidden_entity_is_left_out_of_a_property(catalog, cast, reference):
    catalog.load("payroll", "b", "a")
    estate = Estate("payroll", "b", "a", properties={"a": {"peers": f'["{reference}", "/P/b"]'}})
    estate.ids.append(IdRow(estate.rows["payroll"], "atlas name", "payroll@hr"))
    catalog.commit(estate)
    allow(catalog, "viewer", "a", "b")

    address = f"/api/v1/entities/{catalog.id('a')}"
    assert cast.viewer.get(address).json()["properties"] == {"peers": '["/P/b"]'}
    assert "payroll" in cast.admin.get(f"{address}/history").text
    assert "payroll" not in cast.viewer.get(f"{address}/history").text
    assert cast.viewer.get("/api/v1/search?q=payroll").json()["total"] == 0
