"""Rules for the simple statements that dialects share: calls, cursors, dynamic SQL and jumps."""

from dataclasses import replace

from lineage.formats.sql.dialects import Name
from lineage.formats.sql.routines.syntax import form, phrases, plain
from lineage.formats.sql.routines.syntax.parser import Parser, Rule
from lineage.formats.sql.routines.syntax.stream import Stream, phrase
from lineage.formats.sql.splitting.tokens import Span

_DIRECTIONS = ("NEXT", "PRIOR", "FIRST", "LAST", "ABSOLUTE", "RELATIVE", "FORWARD", "BACKWARD")
_TRANSACTION_CONTROL = phrase(
    r"(COMMIT|ROLLBACK)( WORK| TRANSACTION)?( AND( NO)? CHAIN| TO( SAVEPOINT)? \S+| COMMENT \?"
    r"| WRITE( IMMEDIATE| BATCH| (NO)?WAIT)*)?",
    r"(RELEASE( TO)? )?SAVEPOINT \S+( UNIQUE)?( ON ROLLBACK RETAIN (CURSORS|LOCKS))*",
    r"(START|BEGIN) (TRANSACTION|WORK)( READ (ONLY|WRITE)| NAME \S+| WITH CONSISTENT SNAPSHOT)?",
    r"BEGIN(?= ;|$)",
)


def assignment(parser: Parser, *, allows_equals: bool = False) -> form.Assign | None:
    """Read `target := value`, if that comes next."""
    start = parser.position
    target = phrases.optional_target(parser)
    if target and (parser.accept(":", "=") or (allows_equals and parser.accept("="))):
        value = parser.until().span()
        return form.Assign(span=parser.parsed(), target=target, value=value)
    parser.position = start
    return None


def variable(parser: Parser, name: Name) -> form.Variable:
    """Read what follows a variable's name in its declaration."""
    parser.accept("CONSTANT")
    data_type = phrases.data_type(parser.until(*phrases.DEFAULT_MARKS, "NOT", "COLLATE"))
    if parser.accept("COLLATE"):
        parser.qualified_name()
    parser.accept("NOT", "NULL")
    default = phrases.default(parser)
    return form.Variable(span=parser.parsed(), name=name, type=data_type, default=default)


def type_declaration(parser: Parser) -> form.TypeDeclaration:
    """Read `TYPE name IS type`, also with SUBTYPE or AS."""
    parser.advance()
    name = parser.name()
    parser.advance()
    data_type = phrases.data_type(parser.until())
    if data_type is None:
        raise parser.unexpected("A type")
    return form.TypeDeclaration(span=parser.parsed(), name=name, type=data_type)


def evaluate(parser: Parser) -> form.Evaluate:
    """Read a list of expressions whose values go nowhere."""
    expressions = phrases.expressions(parser.until())
    return form.Evaluate(span=parser.parsed(), expressions=expressions)


def nothing(parser: Parser) -> form.Evaluate:
    return form.Evaluate(span=parser.parsed())


def close(parser: Parser) -> form.Evaluate:
    phrases.target(parser)
    parser.accept("WITH", "RELEASE")
    return nothing(parser)


def transaction(parser: Parser) -> form.Evaluate:
    parser.position -= 1
    if not parser.accept_phrase(_TRANSACTION_CONTROL):
        raise parser.unexpected()
    return nothing(parser)


def diagnostics(parser: Parser) -> form.Evaluate:
    """GET DIAGNOSTICS a = ROW_COUNT, …"""
    parser.accept_any("CURRENT", "STACKED")
    parser.expect("DIAGNOSTICS")
    if parser.accept_any("CONDITION", "EXCEPTION"):
        parser.advance()
    targets = []
    for item in parser.until().items():
        targets.append(phrases.target(item))
        item.accept(":")
        item.expect("=")
        item.name()
        item.expect_end()
    return form.Evaluate(span=parser.parsed(), targets=tuple(targets))


def call(parser: Parser) -> form.Call:
    name = parser.qualified_name()
    arguments = phrases.arguments(parser)
    result = phrases.target(parser) if parser.accept("INTO") else None
    return form.Call(span=parser.parsed(), name=name, arguments=arguments, result=result)


def execute(parser: Parser) -> form.Execute:
    parser.position -= 1
    return dynamic_sql(parser.until())


def dynamic_sql(stream: Stream) -> form.Execute:
    """Read all of a stream as `[EXECUTE [IMMEDIATE]] text`, with INTO and USING in any order."""
    if stream.accept("EXECUTE"):
        stream.accept("IMMEDIATE")
    clauses = ("INTO", "BULK", "USING", "RETURNING", "RETURN")
    node = form.Execute(span=stream.span(), text=stream.until(*clauses).span())
    while not stream.is_done:
        if stream.accept("USING"):
            node = replace(node, arguments=using(stream.until(*clauses)))
            continue
        stream.accept_any("RETURNING", "RETURN")
        targets, is_bulk = phrases.into(stream)
        if not targets or node.into:
            raise stream.unexpected()
        node = replace(node, into=targets, is_bulk=is_bulk)
    return node


def using(stream: Stream) -> tuple[form.Argument, ...]:
    values = stream.unwrapped() if stream.rules.name == "snowflake" else stream
    return tuple(phrases.argument(item) for item in values.items())


def is_query(stream: Stream) -> bool:
    """Whether a query, or a write that may return rows, comes next."""
    ahead = 0
    while stream.peek(ahead) == "(":
        ahead += 1
    word = stream.peek(ahead)
    if word == "REPLACE":  # it is the function here
        return False
    return word in (*plain.QUERY_WORDS, *plain.WRITE_WORDS, "EXPLAIN", "SHOW")


def rows(stream: Stream) -> form.Rows:
    """Read all of a stream as a query, an EXECUTE, or a cursor with its arguments."""
    stream = stream.unwrapped()
    if stream.at("EXECUTE"):
        return dynamic_sql(stream)
    if is_query(stream):
        return stream.span()
    cursor = form.CursorRows(stream.qualified_name(), phrases.arguments(stream))
    stream.expect_end()
    return cursor


def open_cursor(parser: Parser) -> form.Open:
    parser.accept(":")
    cursor = parser.qualified_name()
    arguments = using(parser.until()) if parser.accept("USING") else phrases.arguments(parser)
    parser.accept("NO")
    parser.accept("SCROLL")
    source: form.Rows | None = None
    if parser.accept("FOR"):
        rest = parser.until()
        source = rows(rest) if is_query(rest) else dynamic_sql(rest)
    return form.Open(span=parser.parsed(), cursor=cursor, arguments=arguments, rows=source)


def fetch(parser: Parser) -> form.Fetch | form.Evaluate:
    """FETCH, or PL/pgSQL's MOVE."""
    is_move = parser.peek(-1) == "MOVE"
    stream = parser.up_to(parser.grammar.next_statement(parser))
    expressions: list[Span] = []
    if stream.has("FROM", "IN"):
        direction = stream.until("FROM", "IN")
        direction.accept_any(*_DIRECTIONS)
        direction.accept("ALL")
        expressions += phrases.expressions(direction)
        stream.advance()
    if stream.peek(1) not in ("INTO", "BULK", ""):
        stream.accept_any("GLOBAL", ":", *_DIRECTIONS)
    cursor = stream.qualified_name()
    targets, is_bulk = phrases.into(stream)
    if stream.accept("LIMIT"):
        expressions.append(stream.rest().span())
    stream.expect_end()
    if is_move:
        return form.Evaluate(span=parser.parsed(), expressions=tuple(expressions))
    return form.Fetch(
        span=parser.parsed(),
        cursor=cursor,
        into=targets,
        is_bulk=is_bulk,
        expressions=tuple(expressions),
    )


def return_value(parser: Parser) -> form.Return:
    value = parser.up_to(parser.grammar.next_statement(parser)).optional_span()
    return form.Return(span=parser.parsed(), value=value)


def leave(parser: Parser) -> form.Jump:
    """EXIT or CONTINUE, by any of their names."""
    goes_on = parser.peek(-1) in ("CONTINUE", "ITERATE")
    label = parser.name() if parser.at_name() and not parser.at("WHEN") else None
    condition = parser.until().span() if parser.accept("WHEN") else None
    kind: form.JumpKind = "continue" if goes_on else "exit"
    return form.Jump(span=parser.parsed(), kind=kind, label=label, condition=condition)


def goto(parser: Parser) -> form.Jump:
    label = parser.name()
    return form.Jump(span=parser.parsed(), kind="goto", label=label)


def raise_error(parser: Parser) -> form.Jump:
    """RAISE, SIGNAL or RESIGNAL, with an error's name and the items of its message."""
    if parser.accept("SQLSTATE"):
        parser.accept("VALUE")
        parser.advance()
    elif parser.at_name() and parser.peek() not in ("SET", "USING"):
        parser.qualified_name()
    if parser.at("("):
        expressions = phrases.expressions(parser.bracketed())
    else:
        expressions = message_items(parser)
    return form.Jump(span=parser.parsed(), kind="raise", expressions=expressions)


def message_items(parser: Parser) -> tuple[Span, ...]:
    """Read the values of `USING name = value, …` or `SET name = value, …`, if that comes next."""
    if not parser.accept_any("SET", "USING"):
        return ()
    values = []
    for item in parser.until().items():
        item.name()
        item.accept(":")
        item.expect("=")
        values.append(item.rest().span())
    return tuple(values)


KEYWORDS: dict[str, Rule] = {
    "CALL": call,
    "CLOSE": close,
    "COMMIT": transaction,
    "CONTINUE": leave,
    "EXECUTE": execute,
    "EXIT": leave,
    "FETCH": fetch,
    "NULL": nothing,
    "OPEN": open_cursor,
    "RAISE": raise_error,
    "RELEASE": transaction,
    "RETURN": return_value,
    "ROLLBACK": transaction,
    "SAVEPOINT": transaction,
    "START": transaction,
}
