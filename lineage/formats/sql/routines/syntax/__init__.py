"""Finds the structure of procedural code. A span of tokens goes in, and `form`'s nodes come out.

No token is passed over: what cannot be parsed becomes an `Unread`, and parsing goes on after it.
"""

from itertools import groupby

from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.routines.syntax import form, plpgsql, tsql
from lineage.formats.sql.routines.syntax.parser import Parser, as_block
from lineage.formats.sql.routines.syntax.texts import span_of
from lineage.formats.sql.splitter import Span

_GRAMMARS = {
    "tsql": tsql.GRAMMAR,
}


def parse(span: Span, rules: DialectRules) -> tuple[form.Unit, ...]:
    """Parse the definition of a routine or package, an anonymous block, a DO or a T-SQL batch.

    Each definition is a unit, and so is each run of other statements.
    """
    parser = _parser_of(span, rules)
    units: list[form.Unit] = []
    for is_definition, run in groupby(parser.statements(), key=_is_definition):
        statements = tuple(run)
        if is_definition:
            units += [node for node in statements if isinstance(node, form.Routine | form.Package)]
        elif len(statements) == 1 and isinstance(statements[0], form.Unread):
            units.append(statements[0])
        else:
            units.append(as_block(parser.covering(statements), statements, is_scope=False))
    return tuple(units)


def parse_text(text: str, rules: DialectRules, first_line: int = 1) -> form.Block | None:
    """Parse the statements in a string that is run as SQL. Return None if it holds none."""
    span = span_of(text, rules, first_line)
    if span is None:
        return None
    statements = _parser_of(span, rules).statements()
    return form.Block(span=span, body=statements) if statements else None


def _parser_of(span: Span, rules: DialectRules) -> Parser:
    return Parser(span, rules, _GRAMMARS.get(rules.name, plpgsql.GRAMMAR))


def _is_definition(node: form.Statement) -> bool:
    return isinstance(node, form.Routine | form.Package)
