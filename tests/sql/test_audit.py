"""What the analysis lets through, the audit must catch; and it must leave plain SQL alone."""

from dataclasses import replace

import pytest

from catalog.gaps import ANY, Cause
from lineage.formats.sql.dialects import rules_of
from lineage.formats.sql.model import Script
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.splitting.statements import statements_of
from lineage.formats.sql.warehouse import Warehouse

TABLES = """
CREATE TABLE trip (id int, driver int, fare int, tip int, year int, date date, count int);
CREATE TABLE driver (id int, name text, licence text);
"""


def gaps_of(sql, dialect="postgres", *, parsed_as=None):
    """With `parsed_as`, the statement gets another's tree, as if the parser had lost a clause."""
    rules = rules_of(dialect)
    (statement,) = statements_of(sql, rules)
    if parsed_as:
        statement = replace(statement, tree=statements_of(parsed_as, rules)[0].tree)
    replay = Replay(Warehouse(rules))
    replay.add(Script("tables.sql", TABLES))
    script = Script("load.sql", sql)
    replay.add(script, [statement])
    replay.run()
    return [gap for gap in script.gaps if gap.cause != Cause.UNKNOWN_ROUTINE]


@pytest.mark.parametrize(
    ("followed", "lost", "columns"),
    [
        ("SELECT id FROM trip", "WHERE tip > 0", ("tip",)),
        ("SELECT id FROM trip", 'ORDER BY "year"', ("year",)),
        ("SELECT * FROM trip", "WHERE tip > fare", ("fare", "tip")),
        ("SELECT t.id FROM trip t, driver d", "WHERE d.id = 1", ("id",)),
        ("UPDATE trip SET fare = 0", "WHERE tip IS NULL", ("tip",)),
    ],
)
def test_a_column_in_a_lost_clause_is_a_gap(followed, lost, columns):
    (gap,) = gaps_of(f"{followed} {lost}", parsed_as=followed)
    assert (gap.cause, gap.columns, gap.is_latent) == (Cause.UNACCOUNTED, columns, False)


def test_a_table_in_a_lost_clause_is_a_gap():
    followed = "SELECT id FROM trip"
    gaps = gaps_of(f"{followed} WHERE 1 IN (SELECT licence FROM driver)", parsed_as=followed)
    assert any(("driver",) in gap.tables and "licence" in gap.columns for gap in gaps)


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("SELECT * FROM dblink('db', 'SELECT licence FROM driver') AS d (l text)", "postgres"),
        ("SELECT cron.schedule('@daily', 'UPDATE driver SET licence = NULL')", "postgres"),
        ("SELECT create_hypertable('driver', 'licence')", "postgres"),
        ("SELECT size_of(CAST('driver' AS text), 'driver'::regclass, 'licence')", "postgres"),
        ("SELECT l FROM OPENQUERY(far, 'SELECT licence AS l FROM driver')", "tsql"),
    ],
)
def test_a_table_in_a_string_that_may_be_run_is_a_gap(sql, dialect):
    gaps = gaps_of(sql, dialect)
    assert any(("driver",) in gap.tables and "licence" in gap.columns for gap in gaps)


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("SELECT id FROM trip -- and the tip of each driver", "postgres"),
        ("SELECT id, 'tip' AS fare FROM trip WHERE 'driver' IN ('trip', 'driver')", "postgres"),
        ("INSERT INTO driver (name) VALUES ('select tip from trip')", "postgres"),
        ("COMMENT ON TABLE trip IS 'Copied from driver'", "postgres"),
        ("SELECT count(*), extract(year FROM now()), CAST(id AS date) FROM trip", "postgres"),
        ("SELECT id tip FROM trip ORDER BY 1", "postgres"),
        ("SELECT json_build_object('driver', id) FROM trip", "postgres"),
        ("SELECT t.id, x.tip FROM trip t, (SELECT 1 AS tip) x", "postgres"),
        ("WITH w (fare) AS (SELECT 1) SELECT id, w.fare FROM trip, w", "postgres"),
        ("SELECT DATEADD(year, 1, GETDATE()), N'tip' FROM trip WITH (NOLOCK)", "tsql"),
        ("CREATE TABLE fee (id NUMBER, CHECK (id > 0)) TABLESPACE driver", "oracle"),
    ],
)
def test_comments_data_aliases_and_keywords_make_no_gap(sql, dialect):
    assert gaps_of(sql, dialect) == []


def test_a_star_over_an_undefined_table_concerns_all_its_columns():
    gaps = gaps_of("CREATE VIEW fares AS SELECT * FROM far.meter")
    (listed,) = [gap for gap in gaps if not gap.is_latent]
    assert (listed.tables, listed.columns) == ((("far", "meter"),), (ANY,))


def test_an_undefined_table_leaves_a_latent_gap_for_the_columns_that_are_used():
    (gap,) = gaps_of("CREATE VIEW fares AS SELECT rate FROM far.meter")
    assert (gap.cause, gap.is_latent) == (Cause.UNDEFINED_TABLE, True)
    assert (gap.tables, gap.columns) == ((("far", "meter"),), ("rate",))
