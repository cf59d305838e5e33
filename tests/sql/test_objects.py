import tomllib
from pathlib import Path

import pytest

from catalog import limits
from tests.support.sql import Replayed

CASES = tomllib.loads(Path(__file__).with_name("objects.toml").read_text())


@pytest.mark.parametrize("name", CASES)
def test_objects_give_their_edges_in_either_order(name):
    case = CASES[name]
    for scripts in {tuple(case["scripts"]), tuple(reversed(case["scripts"]))}:
        replayed = Replayed(*scripts, dialect=case["dialect"])
        assert replayed.problems == []
        assert replayed.edges() == set(case["edges"].split(", "))


def test_sql_server_describes_tables_and_columns():
    replayed = Replayed(
        """
        EXEC sys.sp_addextendedproperty @value = N'It''s a key', @name = N'MS_Description',
          @level0type = N'SCHEMA', @level0name = dbo, @level1type = N'TABLE', @level1name = [t],
          @level2type = N'COLUMN', @level2name = N'a'
        EXECUTE [sys].[sp_addextendedproperty] N'Description', N'Old', N'SCHEMA', [dbo],
          N'TABLE', [t], NULL, NULL
        EXEC sp_updateextendedproperty 'Description', 'New', 'SCHEMA', 'dbo', 'TABLE', 't'
        EXEC sp_addextendedproperty 'MS_Description', 'x', 'SCHEMA', dbo, 'TABLE', t, 'COLUMN', 'b'
        EXEC sp_dropextendedproperty 'MS_Description', 'SCHEMA', 'dbo', 'TABLE', 't', 'COLUMN', 'b'
        EXEC sp_addextendedproperty 'MS_Description', 'x', 'SCHEMA', dbo, 'TABLE', t, 'INDEX', 'b'
        EXEC sp_addextendedproperty 'Owner', 'x', 'SCHEMA', 'dbo', 'TABLE', 't', 'COLUMN', 'b'
        """,
        "CREATE TABLE t (a int, b int)",
        dialect="tsql",
    )
    columns = replayed.columns("t")
    assert replayed.problems == []
    assert {name: column.comment for name, column in columns.items()} == {
        "a": "It's a key",
        "b": "",
    }
    assert columns["a"].table.comment == "New"


@pytest.mark.parametrize(
    ("dialect", "statement"),
    [
        ("oracle", "CREATE VIEW v AS SELECT t.a FROM s.t@far.example"),
        ("oracle", "CREATE SYNONYM v FOR s.t@far; SELECT a FROM v"),
        ("tsql", "CREATE VIEW v AS SELECT a FROM far.other.s.t"),
        ("tsql", "CREATE VIEW v AS SELECT a FROM [$(Other)].s.t"),
        ("tsql", "INSERT INTO s.t (a) SELECT a FROM other.s.t"),
    ],
)
def test_a_table_elsewhere_is_not_its_local_namesake(dialect, statement):
    replayed = Replayed("CREATE TABLE s.t (a int)", statement, dialect=dialect)
    starts = {edge.start.table for edge in replayed.sql_edges if hasattr(edge.start, "table")}
    namesakes = [table for table in starts if table.parts[-1].text.lower() == "t"]
    assert [table.is_declared for table in namesakes] == [False]


def test_synonyms_in_a_loop_are_a_problem():
    replayed = Replayed("CREATE SYNONYM a FOR b; CREATE SYNONYM b FOR a;", dialect="oracle")
    assert ["form a loop" in message for _, message in replayed.problems] == [True]


def test_structs_that_double_at_each_step_stay_cheap():
    steps = [f"c{n + 1} AS (SELECT STRUCT(s AS l, s AS r) AS s FROM c{n})" for n in range(60)]
    replayed = Replayed(
        f"""CREATE TABLE t (a INT64); CREATE TABLE v AS WITH c0 AS (SELECT a AS s FROM t),
        {", ".join(steps)}
        SELECT s.l.r AS x FROM (SELECT s FROM c60 UNION ALL SELECT s FROM c60)""",
        dialect="bigquery",
    )
    assert replayed.edges() == {"t.a > v.x"}


def test_a_synonym_of_a_package_brings_no_table():
    replayed = Replayed(
        "CREATE PUBLIC SYNONYM p FOR app.pay;",
        "CREATE PACKAGE BODY app.pay IS PROCEDURE run IS BEGIN NULL; END; END;",
        dialect="oracle",
    )
    assert (replayed.sql_edges, replayed.problems) == ([], [])
    assert [gap for gap in replayed.gaps if not gap.is_latent] == []


def test_a_chain_of_synonyms_has_a_limit():
    chain = [f"CREATE SYNONYM s{n + 1} FOR s{n};" for n in range(limits.SQL_NESTING + 1)]
    replayed = Replayed("CREATE TABLE s0 (a NUMBER);" + "".join(chain), dialect="oracle")
    assert ["A chain of over" in message for _, message in replayed.problems] == [True]


def test_a_call_through_a_synonym_is_followed():
    replayed = Replayed(
        "CREATE TABLE t (a int); CREATE TABLE u (b int); CREATE SYNONYM s FOR dbo.p",
        "CREATE PROC p @x int AS INSERT t VALUES (@x)",
        "CREATE PROC q AS DECLARE @v int = (SELECT b FROM u) EXEC s @v",
        dialect="tsql",
    )
    assert "u.b > t.a" in replayed.edges()
