"""Parses one statement with sqlglot, or says why it cannot be parsed."""

import logging
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from catalog import limits
from catalog.errors import quoted
from lineage.formats.sql.dialects import DialectRules, QualifiedName, SearchPath
from lineage.formats.sql.parsing.bare_definitions import bare_definition
from lineage.formats.sql.parsing.rewrites import rewritten, with_plain_tokens
from lineage.formats.sql.splitting.tokens import Span

if TYPE_CHECKING:
    from lineage.formats.sql.context import StatementContext

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # its warnings become our problems
# It compiles the regular expressions that it finds in SQL, and Python warns of some.
warnings.filterwarnings("ignore", category=FutureWarning, module="sqlglot")

_SUPPORTED = (
    exp.Query, exp.Create, exp.Alter, exp.Drop, exp.Insert, exp.Update, exp.Delete, exp.Merge,
    exp.Comment, exp.Use, exp.Copy, exp.MultitableInserts, exp.Values,
)  # fmt: skip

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
    simpler = rewritten(span, rules)
    statement = _parse(span, text if simpler is span else simpler.text_without_comments, rules)
    if not statement.error:
        return statement
    for second_text in (bare_definition(simpler, rules), with_plain_tokens(simpler)):
        if second_text and not (second_try := _parse(span, second_text, rules)).error:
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
