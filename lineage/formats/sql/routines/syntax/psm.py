"""The statements of standard SQL's procedural language, SQL/PSM.

MySQL, MariaDB, Db2's SQL PL and BigQuery's scripting are forms of it, with few differences.
"""

from dataclasses import replace

from lineage.formats.sql.routines.syntax import (
    assignments,
    commands,
    control,
    form,
    phrases,
    plain,
    psm_definitions,
)
from lineage.formats.sql.routines.syntax.parser import Grammar, Parsed, Parser, Rule
from lineage.formats.sql.routines.syntax.stream import Stream, phrase
from lineage.formats.sql.routines.syntax.texts import Edit, edited

_HANDLER = phrase(r"(CONTINUE|EXIT|UNDO) HANDLER FOR")
_CONDITION = phrase(r"SQLSTATE( VALUE)? \?|NOT FOUND|[\w?]+( \. \S+)*")
_CURSOR = phrase(r"((NO )?SCROLL |(IN|A)SENSITIVE )*CURSOR")
_CURSOR_OPTION = phrase(r"WITH(OUT)? HOLD|WITHOUT RETURN")
_RETURNED = phrase(r"WITH RETURN( ONLY)?( TO (CALLER|CLIENT))?")


def begin(parser: Parser) -> Parsed:
    """Read what follows BEGIN, which opens a block or a transaction."""
    if parser.peek() in ("TRANSACTION", "WORK", ";", ""):
        return commands.transaction(parser)
    block = control.block(parser)
    body = []
    handlers = list(block.handlers)
    for node in block.body:
        if isinstance(node, form.Block) and node.handlers and not node.is_scope:
            handlers += node.handlers
        else:
            body.append(node)
    return replace(block, body=tuple(body), handlers=tuple(handlers))


def _declare(parser: Parser) -> Parsed:
    if parser.accept_phrase(_HANDLER):
        return _handler(parser)
    if parser.at("GLOBAL", "TEMPORARY"):
        stream = parser.whole()
        return form.Sql(span=stream.span(), sql=edited(stream, [Edit(0, 1, "CREATE")]))
    if parser.at("PROCEDURE") and parser.rules.name == "db2":
        return psm_definitions.local_procedure(parser)
    if parser.at("TYPE") and parser.peek(2) == "AS":
        return commands.type_declaration(parser)
    parser.accept_any(*(("VARIABLE",) if parser.rules.name in ("spark", "databricks") else ()))
    names = [parser.name()]
    if parser.accept_phrase(_CURSOR):
        return _cursor(parser, form.Cursor(span=parser.parsed(), name=names[0]))
    if parser.accept("CONDITION"):
        if parser.accept("FOR"):
            parser.accept_phrase(_CONDITION)
        return commands.nothing(parser)
    while parser.accept(","):
        names.append(parser.name())
    variable = commands.variable(parser, names[0])
    return [replace(variable, name=name) for name in names]


def _handler(parser: Parser) -> form.Block:
    """Return a handler in a block that is no scope, from which `begin` takes it."""
    goes_on = parser.peek(-3) == "CONTINUE"
    while parser.accept_phrase(_CONDITION) and parser.accept(","):
        pass
    body = tuple(parser.statement())
    handler = form.Handler(span=parser.parsed(), body=body, goes_on=goes_on)
    return form.Block(span=handler.span, body=(), handlers=(handler,), is_scope=False)


def _cursor(parser: Parser, cursor: form.Cursor) -> form.Cursor:
    cursor = replace(cursor, parameters=phrases.parameters(parser))
    parser.accept_phrase(_CURSOR_OPTION)
    if parser.accept_phrase(_RETURNED):
        parser.returned_cursors.add(cursor.name.key)
    parser.accept_phrase(_CURSOR_OPTION)
    if not parser.accept("FOR"):  # a variable, which SET gives its query
        return replace(cursor, span=parser.parsed())
    rest = parser.until()
    if commands.is_query(rest):
        parser.prepared_cursors.pop(cursor.name.key, None)
        return replace(cursor, span=parser.parsed(), query=_without_access(rest).span())
    parser.prepared_cursors[cursor.name.key] = rest.span()
    return replace(cursor, span=parser.parsed())


def _without_access(query: Stream) -> Stream:
    """Cut off a cursor's FOR READ ONLY or FOR FETCH ONLY."""
    if query.words[-3:] in (["FOR", "READ", "ONLY"], ["FOR", "FETCH", "ONLY"]):
        return query.window(0, len(query.words) - 3)
    return query


def _open(parser: Parser) -> Parsed:
    node = commands.open_cursor(parser)
    key = node.cursor[-1].key
    if statement := parser.prepared_cursors.get(key):
        rows = form.Execute(span=node.span, text=statement, arguments=node.arguments)
        node = replace(node, rows=rows, arguments=())
    if key in parser.returned_cursors:  # its rows are a result set
        return [node, form.Fetch(span=node.span, cursor=node.cursor)]
    return node


def _prepare(parser: Parser) -> form.Assign:
    target = form.Target((parser.name(),))
    parser.expect("FROM")
    value = parser.until().span()
    return form.Assign(span=parser.parsed(), target=target, value=value)


def _deallocate(parser: Parser) -> Parsed:
    if not parser.accept("PREPARE"):
        return plain.statement(parser)
    parser.name()
    return commands.nothing(parser)


def _return(parser: Parser) -> form.Return:
    gives_rows = parser.peek() != "(" or parser.is_in_table_function
    if gives_rows and commands.is_query(parser) and parser.peek() != "INSERT":
        rows = parser.until().unwrapped().span()
        return form.Return(span=parser.parsed(), rows=rows)
    return commands.return_value(parser)


def _pipe(parser: Parser) -> form.Return:
    """Db2's `PIPE (values)`, which gives one row of a table function."""
    values = parser.until().unwrapped()
    rows = edited(values, [Edit(0, 0, "SELECT")])
    return form.Return(span=parser.parsed(), rows=rows, goes_on=True)


def _values(parser: Parser) -> Parsed:
    """Db2's `VALUES x INTO v`."""
    if not parser.has("INTO"):
        return plain.statement(parser)
    values = parser.until("INTO")
    targets, _ = phrases.into(parser)
    return assignments.of_row(parser, targets, values)


def _assert(parser: Parser) -> form.Evaluate:
    condition = parser.until("AS").span()
    if parser.accept("AS"):
        parser.advance()
    return form.Evaluate(span=parser.parsed(), expressions=(condition,))


KEYWORDS: dict[str, Rule] = {
    **control.KEYWORDS,
    "BEGIN": begin,
    "BREAK": commands.leave,
    "ITERATE": commands.leave,
    "LEAVE": commands.leave,
    "REPEAT": control.repeat_loop,
    "SET": assignments.set_statement,
}
GRAMMAR = Grammar(
    keywords={
        **KEYWORDS,
        "ALTER": psm_definitions.alter,
        "ASSERT": _assert,
        "CREATE": psm_definitions.create,
        "DEALLOCATE": _deallocate,
        "DECLARE": _declare,
        "DO": commands.evaluate,
        "DROP": _deallocate,
        "GET": commands.diagnostics,
        "GOTO": commands.goto,
        "OPEN": _open,
        "PIPE": _pipe,
        "PREPARE": _prepare,
        "RESIGNAL": commands.raise_error,
        "RETURN": _return,
        "SIGNAL": commands.raise_error,
        "VALUES": _values,
    },
    other=plain.statement,
    prefix=control.colon_label,
)
