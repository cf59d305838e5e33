"""Finds the structure of procedural code. A span of tokens goes in, and `form`'s nodes come out.

No token is passed over: what cannot be parsed becomes an `Unread`, and parsing goes on after it.
"""

from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.routines.syntax import form, plpgsql, plsql, psm, snowflake, tsql
from lineage.formats.sql.routines.syntax.parser import Parser, Statements, as_block
from lineage.formats.sql.routines.syntax.stream import Stream, UnreadableError
from lineage.formats.sql.routines.syntax.texts import span_of
from lineage.formats.sql.routines.syntax.walk import walk
from lineage.formats.sql.splitting.tokens import Span

_GRAMMARS = {
    "postgres": plpgsql.GRAMMAR,
    "redshift": plpgsql.GRAMMAR,
    "oracle": plsql.GRAMMAR,
    "snowflake": snowflake.GRAMMAR,
    "tsql": tsql.GRAMMAR,
    "fabric": tsql.GRAMMAR,
}


class _Part(NamedTuple):
    """The positions of one statement, and its nodes."""

    start: int
    stop: int
    nodes: list[form.Statement]


def parse(span: Span, rules: DialectRules) -> tuple[form.Unit, ...]:
    """Parse the definition of a routine or package, an anonymous block, a DO or a T-SQL batch.

    Each definition is a unit, and so is each run of other statements.
    """
    parser, left_out = _parser_of(span, rules)
    runs = _runs(parser)
    # After an error in a definition, what seems to follow it may be part of its body.
    error = _first_unread(runs) if parser.has_definition else None
    units: list[form.Unit] = []
    for run_span, statements in runs:
        first = statements[0]
        if isinstance(first, form.Routine | form.Package):
            units.append(first)
        elif error:
            units.append(form.Unread(span=run_span, reason=error.reason))
        elif isinstance(first, form.Unread) and len(statements) == 1:
            units.append(first)
        else:
            units.append(as_block(run_span, statements, is_scope=False))
    return (*units, *left_out)


def parse_text(text: str, rules: DialectRules, first_line: int = 1) -> form.Block | None:
    """Parse the statements in a string that is run as SQL. Return None if it holds none."""
    span = span_of(text, rules, first_line)
    units = parse(span, rules) if span else ()
    statements: list[form.Statement] = []
    for unit in units:
        if isinstance(unit, form.Block) and not (unit.is_scope or unit.handlers):
            statements += unit.body
        else:
            statements.append(unit)
    return form.Block(span=span, body=tuple(statements)) if span and statements else None


def _parser_of(span: Span, rules: DialectRules) -> tuple[Parser, list[form.Unread]]:
    """Return a parser of the span, and the parts of it that the parser will not see."""
    grammar = _GRAMMARS.get(rules.name, psm.GRAMMAR)
    left_out: list[form.Unread] = []
    if grammar.preprocess:
        with suppress(UnreadableError):  # the parser will then report the directives
            span, left_out = grammar.preprocess(Stream.of(span, rules))
    return Parser(span, rules, grammar), left_out


def _runs(parser: Parser) -> list[tuple[Span, Statements]]:
    """Read all statements. Each definition is a run by itself."""
    runs: list[tuple[Span, Statements]] = []
    parts = []
    while not parser.is_done:
        start = parser.position
        if not parser.accept(";") and (nodes := parser.statement()):
            parts.append(_Part(start, parser.position, nodes))
    for is_definition, group in groupby(parts, key=_is_definition):
        run = list(group)
        nodes = [node for part in run for node in part.nodes]
        if is_definition:
            runs += [(node.span, (node,)) for node in nodes]
        else:
            runs.append((parser.span(run[0].start, run[-1].stop), tuple(nodes)))
    return runs


def _is_definition(part: _Part) -> bool:
    return isinstance(part.nodes[0], form.Routine | form.Package)


def _first_unread(runs: list[tuple[Span, Statements]]) -> form.Unread | None:
    nodes = (node for _, statements in runs for root in statements for node in walk(root))
    return next((node for node in nodes if isinstance(node, form.Unread)), None)
