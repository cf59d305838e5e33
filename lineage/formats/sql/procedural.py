"""Turns procedural code into the statements that are replayed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sqlglot import exp

from lineage.formats.sql import tsql
from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.kinds import plain_statement
from lineage.formats.sql.parser import Statement, excerpt_of
from lineage.formats.sql.splitter import Span, split

_QUERY_WORDS = {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"}
_UNFOLLOWED_WORDS = {"EXECUTE", "EXEC", "CURSOR", "LOOP"}


def procedural_statements(span: Span, rules: DialectRules) -> Iterator[Statement]:
    """Parse the plain statements in a routine or block.

    Variables, cursors and SQL in strings are not followed. If it has any, an error comes last.
    """
    first_words = _QUERY_WORDS | {"CREATE"}
    if not span.is_routine:  # a stored routine's DROP or ALTER says nothing of tables as they are
        first_words |= {"ALTER", "DROP"}

    statements = []
    is_complete = True
    for part in _body_of(span, rules):
        words = part.words()
        if _UNFOLLOWED_WORDS.intersection(words):
            is_complete = False
        start = _plain_statement_start(part, words, first_words)
        if start is None:
            continue
        stop = _plain_statement_stop(part, words, start)
        for statement in _plain_statements(part.part(start, stop), rules):
            statements.append(replace(statement, is_in_routine=span.is_routine, has_variables=True))
        if first_words.intersection(words[stop:]):
            is_complete = False

    is_trigger = "TRIGGER" in span.opening.split()
    if is_trigger and any(token.word == "EXECUTE" for token in span.tokens[-12:]):
        return  # it only names a function
    yield from statements
    if not is_complete or is_trigger or any(map(_assigns_variables, statements)):
        error = f"{excerpt_of(span)} is procedural code. Only its plain statements were read."
        yield Statement(span.part(0, 1), error=error, is_in_routine=span.is_routine)


def _plain_statement_start(span: Span, words: list[str], first_words: set[str]) -> int | None:
    """Find where a plain statement starts, after procedural words such as IF … THEN."""
    for position, word in enumerate(words):
        if (
            word in first_words
            and _can_start_statement(words, position)
            and not span.part(position, position + 9).is_routine
        ):
            return position
    return None


def _can_start_statement(words: list[str], position: int) -> bool:
    """Whether a keyword is used as a statement's first, unlike INSERT in AFTER INSERT."""
    if words[position] == "WITH":
        after = words[position + 1 : position + 4]
        return "AS" in after or "(" in after[1:2]
    before = words[position - 1] if position else ""
    return before not in ("BEFORE", "AFTER", "OF", "OR", "FOR", "ON", ",")


def _plain_statement_stop(span: Span, words: list[str], start: int) -> int:
    """Find where a plain statement ends: at its enclosing parenthesis, or at its block's END."""
    stop = start
    while stop < len(words) and span.tokens[stop].depth >= span.tokens[start].depth:
        stop += 1
    ends_block = words[stop - 1] == "END" and words.count("END") > words.count("CASE")
    return stop - 1 if ends_block else stop


def _assigns_variables(statement: Statement) -> bool:
    if not isinstance(statement.tree, exp.Select):
        return False
    return bool(statement.tree.args.get("into")) or statement.span.tokens[1].text.startswith("@")


def _body_of(span: Span, rules: DialectRules) -> Iterator[Span]:
    """Cut a routine at its semicolons. If its body is a string, that is cut instead."""
    for before, token in pairwise(span.tokens):
        if token.kind == "string" and (token.text.startswith("$") or before.word == "AS"):
            yield from split(_unquoted(token.text), rules, span.line_of(token))
            return
    start = 0
    semicolons = [position for position, token in enumerate(span.tokens) if token.text == ";"]
    for stop in [*semicolons, len(span.tokens)]:
        if stop > start:
            yield span.part(start, stop)
        start = stop + 1


def _unquoted(string: str) -> str:
    if string.startswith("$"):
        tag_length = string.index("$", 1) + 1
        return string[tag_length:-tag_length]
    return string[1:-1].replace("''", "'")


def _plain_statements(span: Span, rules: DialectRules) -> Iterator[Statement]:
    starts = tsql.statement_starts(span) if rules.name == "tsql" else []
    for part in span.cut_before(starts):
        if part.tokens[0].word in ("DECLARE", "IF"):
            yield from procedural_statements(part, rules)
        elif statement := plain_statement(part, rules):
            yield statement
