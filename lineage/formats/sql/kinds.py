"""Decides how a plain statement is read: by a reader of its own kind, not at all, or by sqlglot."""

from collections.abc import Callable

from lineage.formats.sql.altering import read_alteration
from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.harmless import is_harmless
from lineage.formats.sql.parser import Statement, parse_statement
from lineage.formats.sql.splitter import Span

# It returns None for a statement of another kind. Each is asked about every statement.
Reader = Callable[[Span, DialectRules], Statement | None]

READERS: list[Reader] = [read_alteration]


def plain_statement(span: Span, rules: DialectRules) -> Statement | None:
    """Read one statement that is not procedural code. Return None if it is harmless."""
    for reader in READERS:
        if statement := reader(span, rules):
            return statement
    if is_harmless(span, rules):
        return None
    return parse_statement(span, rules)
