"""Parses one statement with sqlglot, or says why it cannot be parsed."""

import logging
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from catalog import limits
from catalog.errors import quoted
from lineage.formats.sql.dialects import DialectRules, QualifiedName, SearchPath
from lineage.formats.sql.tokens import Span

if TYPE_CHECKING:
    from lineage.formats.sql.context import StatementContext

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # its warnings become our problems

# Clauses that sqlglot stumbles on, and that say nothing of lineage.
_REWRITES = [
    (re.compile(pattern, re.I | re.S), replacement)
    for pattern, replacement in (
        (r"\s+WITH\s+((NO\s+)?DATA|((LOCAL|CASCADED)\s+)?CHECK\s+OPTION|READ\s+ONLY)\s*$", ""),
        (r"^(CREATE\b[^(]*?\bVIEW\s+[^\s(]+(?:\s*\([^)]*\))?)\s+WITH\s*\([^)]*\)", r"\1"),
        (
            r"^(CREATE(?:\s+OR\s+REPLACE)?)(?:\s+(?:(?:NO\s*)?FORCE|(?:NON)?EDITIONABLE|UNLOGGED))+",
            r"\1",
        ),
        (r"^CREATE\s+(?:ALGORITHM|DEFINER|SQL\s+SECURITY)\b.*?\bVIEW\b", "CREATE VIEW"),
        (r"(\bXMLTABLE\(|\bPATH )\(('[^']*')::text\)", r"\1\2"),
        (r"\s+USING\s+[<>](?=\s*(,|\)|$|NULLS|LIMIT))", ""),
        (
            r"^(CREATE(?:\s+OR\s+REPLACE)?)\s+RECURSIVE\s+VIEW\s+((?:\S+\.)?([^\s(.]+))\s*(\([^)]*\))\s*AS\b(.*)",
            "\\1 VIEW \\2 AS WITH RECURSIVE \\3 \\4 AS (\\5\n) SELECT * FROM \\3",
        ),
    )
]
_CONSTRAINT_WORDS = (
    "CONSTRAINT",
    "PRIMARY",
    "FOREIGN",
    "UNIQUE",
    "CHECK",
    "KEY",
    "INDEX",
    "PERIOD",
)
_SUPPORTED = (
    exp.Query, exp.Create, exp.Alter, exp.Drop, exp.Insert, exp.Update, exp.Delete, exp.Merge,
    exp.Comment, exp.Use, exp.Copy, exp.MultitableInserts, exp.Values,
)  # fmt: skip
_TYPE_SIZE = re.compile(r"\s*\(\s*\d+\s*(,\s*\d+\s*)?\)")

# Odd input makes sqlglot, and code that walks its trees, fail in many ways.
SQLGLOT_FAILURES = (SqlglotError, AttributeError, IndexError, KeyError, TypeError, ValueError)
TOO_DEEP = f"This statement is nested too deeply. The limit is {limits.SQL_NESTING} levels."


class Command:
    """What a statement does, if its kind has a reader of its own."""

    def creates(self) -> list[QualifiedName]:
        """List the datasets that it makes, as it writes their names."""
        return []

    def needs(self) -> list[QualifiedName]:
        """List the datasets that must exist before it is replayed."""
        return []

    def apply(self, context: "StatementContext") -> None:
        """Replay it. This may raise `NotFollowedError`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Statement:
    """A parsed statement."""

    span: Span
    tree: exp.Expr | None = None
    error: str = ""  # why it is not understood, or not wholly
    search_path: SearchPath = ()  # as the script has set it by then
    command: Command | None = None  # applied after the tree, if there is one too
    is_procedural: bool = False  # code, or a routine's definition, which has not been parsed
    is_harmless: bool = False  # it has no effect on lineage, and is not replayed


def parse_statement(span: Span, rules: DialectRules) -> Statement:
    text = span.text_without_comments
    if len(text) > limits.SQL_STATEMENT_CHARACTERS:
        limit = f"{limits.SQL_STATEMENT_CHARACTERS:,} characters"
        return Statement(span, error=f"This statement is over the limit of {limit}.")
    if max(token.depth for token in span.tokens) > limits.SQL_NESTING:
        return Statement(span, error=TOO_DEEP)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    statement = _parse(span, text, rules)
    if statement.error and (simplified := _simplified_create_table(span)):
        second_try = _parse(span, simplified, rules)
        if not second_try.error:
            return second_try
    return statement


def excerpt_of(span: Span) -> str:
    """Quote the start of a statement, for a message."""
    return quoted(" ".join(span.part(0, 60).text_without_comments[:200].split()), 60)


def _parse(span: Span, text: str, rules: DialectRules) -> Statement:
    """Parse `text`, which is the span's own or a simpler form of it."""
    hint = ""
    try:
        tree = sqlglot.parse_one(text, dialect=rules.dialect)
    except ParseError as error:
        if error.errors and (near := error.errors[0].get("highlight")):
            hint = f", near {quoted(near, 40)}"
    except RecursionError:
        return Statement(span, error=TOO_DEEP)
    except SQLGLOT_FAILURES:
        pass
    else:
        if isinstance(tree, _SUPPORTED):
            return Statement(span, tree)
    return Statement(span, error=f"{excerpt_of(span)} is not understood{hint}.")


def _simplified_create_table(span: Span) -> str:
    """Rewrite a CREATE TABLE with only its columns' names and types, or return "" if it is none.

    Dumps are full of storage options that sqlglot does not know.
    """
    tokens = span.tokens
    if not re.match(r"CREATE( \w+){0,3} TABLE\b", span.opening) or "SELECT" in span.words():
        return ""
    opened = next((index for index, token in enumerate(tokens) if token.text == "("), None)
    closed = next(
        (index for index, token in enumerate(tokens) if token.text == ")" and token.depth == 0),
        None,
    )
    if opened is None or closed is None or closed < opened + 3:
        return ""

    starts = [opened + 1]
    for position in range(opened, closed):
        if tokens[position].text == "," and tokens[position].depth == 1:
            starts.append(position + 1)
    columns = []
    for start in starts:
        if tokens[start].word in _CONSTRAINT_WORDS:
            continue
        if start + 1 >= closed:
            return ""
        name, data_type, following = tokens[start : start + 3]
        if "symbol" in (name.kind, data_type.kind):
            return ""
        size = _TYPE_SIZE.match(span.script[following.start : following.start + 30])
        columns.append(f"{name.text} {data_type.text}{size[0] if size else ''}")
    return f"{span.part(0, opened).text} ({', '.join(columns)})"
