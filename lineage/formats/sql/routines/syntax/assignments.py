"""SET, in the dialects where it may assign to several variables."""

from dataclasses import replace

from lineage.formats.sql.routines.syntax import commands, form, phrases, plain
from lineage.formats.sql.routines.syntax.parser import Parsed, Parser
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import Edit, edited, wrapped

_SETTING_SCOPES = ("GLOBAL", "SESSION", "LOCAL", "PERSIST")


def set_statement(parser: Parser) -> Parsed:
    """Read `a = x, b = y` or `(a, b) = row`. Any other SET is plain SQL."""
    if parser.peek(1) not in ("=", ":", "."):
        parser.accept_any("VAR", "VARIABLE")
    if parser.at("("):
        targets = tuple(_target(item) for item in parser.bracketed().items())
        parser.expect("=")
        return of_row(parser, targets, parser.until())
    items = parser.until().items()
    if not any(_is_assignment(item) for item in items):
        return plain.verbatim(parser)
    span = parser.parsed()
    nodes = [replace(_item(item), span=span) for item in items]
    return _all_at_once(parser, items, nodes) if parser.rules.name == "db2" else nodes


def _is_assignment(item: Stream) -> bool:
    if item.peek().startswith("@@"):
        return False
    is_assignment = phrases.optional_target(item) and (item.at("=") or item.at(":", "="))
    item.position = 0
    return bool(is_assignment)


def _item(item: Stream) -> form.Statement:
    span = item.span()
    if item.peek().startswith("@@") or (item.peek() in _SETTING_SCOPES and item.peek(1) != "="):
        item.skip_until("=")
        item.expect("=")
        return form.Evaluate(span=span, expressions=(item.rest().span(),))
    target = _target(item)
    item.accept(":")
    item.expect("=")
    if item.accept("CURSOR", "FOR"):
        return form.Open(span=span, cursor=target.name, rows=item.rest().span())
    return form.Assign(span=span, target=target, value=item.rest().span())


def _target(stream: Stream) -> form.Target:
    if stream.rules.name == "snowflake":  # what SET sets is read as `$name`
        return form.Target((stream.rules.sql_name("$" + stream.name().text),))
    return phrases.target(stream)


def _all_at_once(parser: Parser, items: list[Stream], nodes: list[form.Statement]) -> Parsed:
    """Work out all values before any is assigned, so that `SET a = b, b = a` swaps them."""
    assignments = [node for node in nodes if isinstance(node, form.Assign)]
    if len(assignments) != len(items) or len(items) == 1:
        return nodes
    stream = parser.window(parser.start, parser.position)
    values = ", ".join(node.value.text for node in assignments)
    select = edited(stream, [Edit(0, len(stream.words), f"SELECT {values}")])
    into = tuple(node.target for node in assignments)
    return form.Sql(span=stream.span(), sql=select, into=into)


def of_row(parser: Parser, targets: tuple[form.Target, ...], values: Stream) -> Parsed:
    """Assign a row to some variables. It is a query, a list of values, or one struct."""
    span = parser.parsed()
    if not targets:
        raise values.unexpected("A variable")
    if len(targets) == 1 and not values.has(","):
        return form.Assign(span=span, target=targets[0], value=values.span())
    values.accept_any("STRUCT", "ROW", "VALUES")
    row = values.unwrapped()
    if commands.is_query(row) and not row.at("("):
        is_struct = row.at("SELECT", "AS", "STRUCT")
        query = edited(row, [Edit(1, 3)]) if is_struct else row.span()
        return form.Sql(span=span, sql=query, into=targets)
    if row.has(","):
        return form.Sql(span=span, sql=wrapped(row, "SELECT"), into=targets)
    return [form.Assign(span=span, target=target, value=values.span()) for target in targets]
