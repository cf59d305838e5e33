"""Nothing small may cost much: past its budget a statement is a gap, and its work has ended."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from catalog import limits
from catalog.watchdog import OverBudget, Watch
from lineage.formats.base import ReadContext, SqlOptions
from lineage.formats.files import InputFile
from lineage.formats.sql import SQL
from lineage.formats.sql.parsing import ahead, tree_store
from lineage.formats.sql_trees import budget
from lineage.formats.sql_trees.parsing import Failure, Unparsed
from lineage.formats.sql_trees.process import ParserProcess
from lineage.formats.sql_trees.scope import one_input
from tests.support.sql import Replayed

TABLES = "CREATE TABLE a (x text, y int)"
LATER = "CREATE VIEW later AS SELECT y FROM a"
WITHOUT_ON = "SELECT a.x FROM a " + " ".join(f"JOIN a a{number}" for number in range(40))


def nested(form, depth, core="x"):
    for _ in range(depth):
        core = form.replace("…", core)
    return core


def view_of(expression):
    return f"CREATE VIEW v AS SELECT {expression} AS c FROM a"


def parser_processes():
    children = psutil.Process().children()
    living = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in living if "lineage.formats.sql_trees" in child.cmdline()]


RECURSION = "WITH RECURSIVE c AS (SELECT x FROM (…) q UNION ALL SELECT x FROM c) SELECT x FROM c"
DOUBLINGS = "".join(f", c{n + 1} AS (SELECT *, * FROM c{n})" for n in range(50))
COSTLY = {
    "arrays": ("postgres", view_of(nested("array[…]", 40))),
    "joins": ("postgres", WITHOUT_ON),
    "a tree with shared branches": ("snowflake", view_of(nested("zeroifnull(…)", 40))),
    "recursion": ("postgres", nested(RECURSION, 30, "SELECT x FROM a")),
    "columns that double": ("postgres", f"WITH c0 AS (SELECT * FROM a){DOUBLINGS} SELECT 1"),
    "in a block": ("postgres", f"DO $$ BEGIN INSERT INTO a {WITHOUT_ON}; END $$"),
    "in a string": ("tsql", f"EXEC('{WITHOUT_ON}')"),
}
# Under these caps, any of those statements would end the process if it had no budget.
READ_UNDER_CAPS = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
from lineage.formats.sql_trees.scope import one_input
from tests.support.sql import Replayed
with one_input() as state:
    state.overruns = 10  # so that no grace is left, and the test is short
    for dialect, *scripts in json.load(sys.stdin):
        read = Replayed(*scripts, dialect=dialect)
        gaps = [[gap.reason, ("a",) in gap.tables] for gap in read.gaps]
        print(json.dumps([gaps, sorted(read.edges())]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are those of Linux.")
def test_a_costly_statement_is_a_gap_and_the_next_one_is_read():
    cases = [[dialect, TABLES, f"{sql};\n{LATER}"] for dialect, sql in COSTLY.values()]
    command = [sys.executable, "-c", READ_UNDER_CAPS]
    output = subprocess.check_output(command, input=json.dumps(cases), text=True)
    for name, line in zip(COSTLY, output.splitlines(), strict=True):
        gaps, edges = json.loads(line)
        assert any("limit of time or memory" in reason and of_a for reason, of_a in gaps), name
        assert "a.y > later.y" in edges, name


@pytest.mark.parametrize(
    "copy",
    [
        "CREATE VIEW {} AS SELECT * FROM wide",
        "CREATE TABLE {} (LIKE wide)",
        "SELECT * INTO {} FROM wide",
        "INSERT INTO {} SELECT * FROM wide",
    ],
)
def test_copies_of_a_wide_table_become_gaps_past_the_limit_on_columns(copy):
    wide = f"CREATE TABLE wide ({', '.join(f'c{number} int' for number in range(500))})"
    copies = [copy.format(f"t{number}") for number in range(40)]
    with one_input() as state:
        state.columns_left = 0  # so that only what its characters allow is left
        read = Replayed(";\n".join([wide, *copies, TABLES, LATER]))
    characters = len("".join([wide, *copies]).replace(" ", ""))
    allowed = limits.SQL_COLUMNS_PER_CHARACTER * characters // 500 - 1
    refused = [gap for gap in read.gaps if "copies more columns" in gap.reason]
    assert 0 < len(refused) == len(copies) - allowed
    assert all(("wide",) in gap.tables for gap in refused)
    assert "a.y > later.y" in read.edges()


def test_nesting_is_followed_to_the_stated_depth_and_no_further():
    forms = ["replace(…, 'a', 'b')", "(SELECT …)", "CASE WHEN y = 1 THEN lower(…) END"]
    with one_input():
        for form in forms:
            deepest = Replayed(TABLES, view_of(nested(form, limits.SQL_NESTING)))
            assert "a.x > v.c" in deepest.edges()
            assert deepest.gaps == []
    (gap,) = Replayed(TABLES, view_of(nested(forms[0], limits.SQL_NESTING + 1))).gaps
    assert f"The limit is {limits.SQL_NESTING} levels" in gap.reason


def test_threads_keep_their_own_budgets_and_leave_no_process(monkeypatch):
    monkeypatch.setattr(limits, "SQL_PARSING_SECONDS", 0.05)
    with ThreadPoolExecutor(2) as threads:
        costly, plain = threads.map(partial(Replayed, TABLES), [WITHOUT_ON, LATER])
    assert (len(costly.gaps), plain.gaps) == (1, [])
    assert parser_processes() == []


def test_an_input_full_of_costly_statements_is_given_up():
    with one_input() as state:
        state.overruns = limits.SQL_OVERRUNS
        assert budget.parse(WITHOUT_ON, "postgres") == Unparsed(Failure.TOO_COSTLY)
        assert state.process is None
        state.texts = 100 * limits.SQL_OVERRUNS
        assert budget.parse("SELECT 1", "postgres").sql() == "SELECT 1"


def test_an_ordinary_input_starts_no_process():
    with one_input() as state:
        assert budget.parse("SELECT 1 +", "postgres").failure == Failure.SYNTAX
        assert state.process is None


def test_a_parser_that_was_killed_costs_one_answer():
    process = ParserProcess()
    request = [("SELECT 1", 5)]
    (first,) = process.parse(request, "postgres")
    (child,) = parser_processes()
    child.kill()
    assert process.parse(request, "postgres") == [Unparsed(Failure.TOO_COSTLY)]
    assert process.parse(request, "postgres") == [first]
    process.end()


def hoard(blocks):
    while len(blocks) < 1_000_000:
        blocks.append(b"x" * sum(range(45)))


def test_a_watch_stops_code_that_only_takes_memory():
    blocks = []
    with pytest.raises(OverBudget), Watch(1_000, (__name__,), most_bytes=10 * limits.MIB):
        hoard(blocks)


def test_two_cores_read_the_same_lineage_as_one(monkeypatch):
    text = f"""{TABLES}; SET search_path = mart, public;
        {";".join(f"CREATE VIEW v{n} AS SELECT x || {n} x FROM v{n + 1}" for n in range(60))};
        CREATE VIEW v60 AS SELECT x FROM a WITH CHECK OPTION; SELECT FROM FROM a;
        CREATE PROCEDURE p() LANGUAGE plpgsql AS $$
        BEGIN INSERT INTO a (y) SELECT length(x) FROM v0; END $$""".encode()
    files = [InputFile("a.sql", len(text), partial(io.BytesIO, text))]
    alone = SQL.read(files, ReadContext(sql=SqlOptions("postgres")))
    monkeypatch.setattr(ahead, "has_second_core", lambda: True)
    for name in ("FEWEST_CHARACTERS", "_FEWEST_TOKENS_OF_CODE", "_TOKENS_PER_SHARE"):
        monkeypatch.setattr(ahead, name, 1)
    monkeypatch.setattr(tree_store, "UNPACKED_TOKENS", 0)

    assert SQL.read(files, ReadContext(sql=SqlOptions("postgres"))) == alone
    assert len(alone.edges) > 120
    assert parser_processes() == []
