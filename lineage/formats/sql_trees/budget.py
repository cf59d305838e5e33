"""What a statement may cost to parse and to analyse. docs/limits.md states it.

A statement has some seconds for each of its characters, and a grace on top. Each one that runs
out halves the grace for the rest of its input, so that many small ones cannot add up to much.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import exp
from sqlglot.errors import ParseError

from catalog import limits, watchdog
from lineage.formats.sql_trees.packing import unpacked
from lineage.formats.sql_trees.parsing import Failure, Unparsed, attempt
from lineage.formats.sql_trees.process import ParserProcess
from lineage.formats.sql_trees.scope import InputState, one_input

_LEAST_GRACE = 0.05
LONGEST_QUICK_TEXT = 50_000
_ANALYSING_PACKAGES = ("sqlglot", "lineage.formats.sql", "lineage.formats.sql_trees")
# Hard statements take turns, so that they leave the server's threads one after another.
_turns = threading.BoundedSemaphore(os.cpu_count() or 1)


def parse(text: str, grammar: str) -> exp.Expr | Unparsed:
    """Parse a text. One that is long, deep or slow is left to a process that can be ended.

    Nearly all are done within a moment here, so most inputs never start that process.
    """
    with one_input() as state:
        if state.is_given_up:
            return Unparsed(Failure.TOO_COSTLY)
        state.texts += 1
        if packed_tree := state.parsed_already(text):
            return unpacked(packed_tree)
        if len(text) <= LONGEST_QUICK_TEXT:
            tree = attempt(text, grammar, quick_seconds(text))
            if not isinstance(tree, Unparsed) or tree.failure == Failure.SYNTAX:
                return tree
        return _parse_elsewhere(text, grammar, state)


def _parse_elsewhere(text: str, grammar: str, state: InputState) -> exp.Expr | Unparsed:
    seconds = _seconds_for(len(text), limits.SQL_PARSING_SECONDS, state.overruns)
    state.process = state.process or ParserProcess()
    with _turns:
        start = time.monotonic()
        (answer,) = state.process.parse([(text, seconds)], grammar)
    watchdog.charge(min(time.monotonic() - start, seconds))
    state.overruns += answer == Unparsed(Failure.TOO_COSTLY)
    return answer if isinstance(answer, Unparsed) else unpacked(answer)


def quick_seconds(text: str) -> float:
    """The time after which an ordinary statement of this length would long have been parsed."""
    return _LEAST_GRACE + len(text) * limits.SQL_SECONDS_PER_CHARACTER / 8


def data_type(text: str, grammar: str, *, may_be_own: bool = False) -> exp.DataType:
    """Parse the name of a type, which may be the user's own. Raises one of `SQLGLOT_FAILURES`."""
    try:
        with analysis_budget(len(text)):
            return exp.DataType.build(text, dialect=grammar, udt=may_be_own)
    except (watchdog.OverBudget, RecursionError):
        raise ParseError("The type is too costly to read.") from None


@contextmanager
def analysis_budget(characters: int) -> Iterator[None]:
    """Raise `OverBudget` in the block, if it takes more than SQL of this length may."""
    with one_input() as state:
        seconds = _seconds_for(characters, limits.SQL_ANALYSIS_SECONDS, state.overruns)
        try:
            with watchdog.Watch(seconds, _ANALYSING_PACKAGES, limits.SQL_STATEMENT_BYTES):
                yield
        except watchdog.OverBudget:
            state.overruns += 1
            raise


def allow_columns(characters: int) -> None:
    """Raise the input's limit on columns, for a statement of this length."""
    with one_input() as state:
        state.columns_left += characters * limits.SQL_COLUMNS_PER_CHARACTER


def take_columns(count: int) -> bool:
    """Count so many columns against the input's limit, or return False if they would pass it.

    Only `*`, LIKE and their kind can reach it, by which a short statement copies a wide table.
    """
    with one_input() as state:
        if count > state.columns_left:
            return False
        state.columns_left -= count
        return True


def _seconds_for(characters: int, full_grace: float, overruns: int) -> float:
    grace = max(full_grace * 0.5**overruns, _LEAST_GRACE)
    return grace + characters * limits.SQL_SECONDS_PER_CHARACTER
