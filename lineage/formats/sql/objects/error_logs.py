"""Oracle's LOG ERRORS, which puts the rows that a write rejects into a table of their own."""

from dataclasses import replace

from sqlglot import exp

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.model import Flow, Relation
from lineage.formats.sql.parsing.parser import Statement, parse_statement
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import Edit, edited, wrapped
from lineage.formats.sql.splitting.tokens import Span, name_at

CLAUSE = "error_log"  # the argument of a write's tree that holds the table


def read_logged_write(span: Span, rules: DialectRules) -> Statement | None:
    """Parse a write without its LOG ERRORS INTO, and add that table to its tree."""
    if rules.name != "oracle" or span.tokens[0].word not in ("INSERT", "UPDATE", "MERGE", "DELETE"):
        return None
    words = span.words()
    starts = [
        at
        for at, word in enumerate(words)
        if word == "LOG" and words[at + 1 : at + 3] == ["ERRORS", "INTO"]
    ]
    if len(starts) != 1 or words[1] in ("ALL", "FIRST"):
        return None
    first = starts[0] + 3
    length = 2 * len(name_at(span.tokens, first, rules)) - 1
    if length < 1:
        return None
    log = parse_statement(
        wrapped(Stream.of(span, rules).window(first, first + length), "SELECT 1 FROM"), rules
    )
    without_table = edited(Stream.of(span, rules), [Edit(first - 1, first + length)])
    statement = parse_statement(without_table, rules)
    if statement.tree and log.tree:
        statement.tree.set(CLAUSE, log.tree.find(exp.Table))
    return replace(statement, span=span)


def record(context: StatementContext, table: exp.Expr, flows: list[Flow]) -> None:
    """Copy what some flows write into the columns of the same names in the log."""
    log = context.table_at(table)
    for flow in flows:
        if flow.target:
            deleted = flow.target.as_relation().columns if flow.kind == "delete" else ()
            context.uses.starred.update(flow.target.columns if deleted else ())
            values = [
                *deleted,
                *(value.with_name(column.name) for column, value in flow.assignments),
            ]
            kept = [value for value in values if log.find(value.name) or not log.is_closed]
            assignments = [(log.column(value.name), value) for value in kept]
            context.record_flow("insert", log, assignments, Relation(filters=flow.filters))
