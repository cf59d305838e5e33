"""Finds the structure of procedural code. A span of tokens goes in, and `form`'s nodes come out.

No token is passed over: what cannot be parsed becomes an `Unread`, and parsing goes on after it.
"""

from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.routines.syntax.form import Block, Unit, Unread
from lineage.formats.sql.splitter import Span


def parse(span: Span, rules: DialectRules) -> tuple[Unit, ...]:
    """Parse the definition of a routine or package, an anonymous block, a DO or a T-SQL batch.

    There is one unit, unless text follows the end of a definition.
    """
    return (Unread(span=span, reason="Procedural code of this dialect is not read."),)


def parse_text(text: str, rules: DialectRules, first_line: int = 1) -> Block | None:
    """Parse the statements in a string that is run as SQL. Return None if it holds none."""
    return None
