from itertools import permutations
from pathlib import Path

import pytest

from catalog import limits
from lineage.formats.sql.model import Script, Table
from tests.support.sql import Replayed

TABLES = """
CREATE TABLE a (id int, x int, y int); CREATE TABLE b (id int, z int); CREATE TABLE t (p int, q int)
"""
_, *CASES = Path(__file__).with_name("cases.txt").read_text().split("\n\n")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[:60].replace("\n", " "))
def test_column_edges(case):
    dialect, sql, expected = case.strip().split("\n")
    read = Replayed(TABLES, sql, dialect=dialect)
    assert (read.edges(), read.problems) == (set(expected.split(", ")), [])


def test_files_may_come_in_any_order():
    files = [
        "CREATE TABLE s.one (x int); ALTER TABLE s.one ADD y int",
        "CREATE VIEW s.two AS SELECT * FROM s.one",
        "SET search_path TO s; CREATE VIEW three AS SELECT * FROM two",
    ]
    expected = {f"{a}.{c} > {b}.{c}" for a, b in [("one", "two"), ("two", "three")] for c in "xy"}
    assert all(Replayed(*order).edges() == expected for order in permutations(files))


def test_a_long_chain_of_views_is_read_backwards():
    views = [f"CREATE VIEW v{n} AS SELECT * FROM v{n + 1}" for n in range(1200)]
    assert "v1.x > v0.x" in Replayed(*views, "CREATE TABLE v1200 (x int)").edges()


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "CREATE TABLE n (k varchar(9)); COMMENT ON COLUMN n.k IS 'A key'"),
        ("mysql", "CREATE TABLE `n` (`k` varchar(9) COMMENT 'A key', KEY i (k)) ENGINE=InnoDB"),
        ("snowflake", "CREATE TRANSIENT TABLE n (k varchar(9) COMMENT 'A key')"),
        ("spark", "CREATE TABLE n (k varchar(9) COMMENT 'A key') USING PARQUET"),
    ],
)
def test_types_and_comments_come_from_definitions(dialect, sql):
    (column,) = Replayed(sql, dialect=dialect).columns("n").values()
    assert (column.data_type, column.comment) == ("VARCHAR(9)", "A key")


def test_each_dialect_has_its_rules_of_case():
    sql = 'CREATE TABLE n (Plain int, "Quoted" int, "quoted" int)'
    assert list(Replayed(sql).columns("n")) == ["plain", "Quoted", "quoted"]
    assert list(Replayed(sql, dialect="oracle").columns("n")) == ["PLAIN", "Quoted", "quoted"]


def test_a_statement_that_is_not_understood_is_listed_and_leaves_table_edges():
    read = Replayed(
        TABLES, "\nINSERT INTO t SELECT x FROM a, b FROB (;\nCREATE VIEW v AS SELECT z FROM b"
    )
    assert [line for line, _ in read.problems] == [2]
    assert read.edges(Table) == {"a > t", "b > t", "b > v"}
    assert [edge.is_complete for edge in read.sql_edges if isinstance(edge.end, Table)] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("monster", "limit"),
    [
        ("SELECT " + "(" * 5000 + "x" + ")" * 5000 + " FROM a", f"{limits.SQL_NESTING} levels"),
        ("SELECT '" + "x" * limits.SQL_STATEMENT_CHARACTERS + "' FROM a", "1,000,000 characters"),
    ],
    ids=["deep", "huge"],
)
def test_a_statement_over_a_limit_is_refused_and_the_rest_go_on(monster, limit):
    read = Replayed(TABLES, f"{monster}; CREATE VIEW v AS SELECT z FROM b")
    assert limit in read.problems[0][1]
    assert read.edges() == {"b.z > v.z"}


def test_nesting_up_to_the_limit_is_read():
    query = "SELECT x FROM a"
    for _ in range(limits.SQL_NESTING):
        query = f"SELECT x FROM ({query}) s"
    assert Replayed(TABLES, f"CREATE VIEW v AS {query}").edges() == {"a.x > v.x"}


def test_a_column_that_could_be_either_tables_is_not_guessed():
    read = Replayed("CREATE VIEW v AS SELECT k FROM one, two")
    assert "could belong to public.one or public.two" in read.problems[0][1]
    assert not read.edges()
    assert not any(edge.is_complete for edge in read.sql_edges)


def test_a_script_that_writes_constants_is_where_they_start():
    assert Replayed(TABLES, "INSERT INTO t (p) VALUES (1)").edges(Script) == {
        "script > t.p",
        "script > t",
    }
