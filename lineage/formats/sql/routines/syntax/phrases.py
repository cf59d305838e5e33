"""The parts that statements of all dialects are made of: types, parameters, targets, arguments."""

from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.syntax.stream import TOO_DEEP, Stream, UnreadableError, phrase
from lineage.formats.sql.splitting.tokens import Span

_DEEPEST_TYPE = 20
_MODES: dict[str, form.Mode] = {
    "IN": "in",
    "OUT": "out",
    "INOUT": "inout",
    "VARIADIC": "variadic",
}
_COLLECTION_OF = phrase(
    r"SETOF|TABLE OF|(VARRAY|VARYING ARRAY|ARRAY) \( [^()]+ \) OF|ARRAY(?= <)",
)
_ROW_TYPE_OF = phrase(r"ROW TYPE OF|ANCHOR( DATA TYPE)?( TO)? ROW( OF)?")
_TYPE_OF = phrase(r"TYPE OF|ANCHOR( DATA TYPE)?( TO)?(?= [\w?])")
_CONSTRAINT = phrase(r"CONSTRAINT|(PRIMARY|FOREIGN) KEY|UNIQUE|CHECK|INDEX")
_AFTER_FIELD_TYPE = ("NOT", "NULL", "PRIMARY", "UNIQUE", "IDENTITY", "COLLATE", "CHECK", "INDEX")
# How a PostgreSQL parameter starts if it has a type and no name.
_TYPE_ALONE = phrase(
    r"\S+$|\S+ ([.(\[%=]|DEFAULT|ARRAY)|DOUBLE PRECISION|(CHARACTER|CHAR|NCHAR|BIT) VARYING",
    r"TIME(STAMP)? WITH(OUT)?|NATIONAL CHAR(ACTER)?|INTERVAL (YEAR|MONTH|DAY|HOUR|MINUTE|SECOND)",
)
DEFAULT_MARKS = (":", "=", "DEFAULT")


def data_type(stream: Stream, nesting: int = 0) -> form.DataType | None:
    """Read all of a stream as a type. An empty stream is no type."""
    if not stream.tokens:
        return None
    if nesting > _DEEPEST_TYPE:
        raise UnreadableError(TOO_DEEP)
    text = stream.without_query().span().text
    is_collection = stream.accept_phrase(_COLLECTION_OF) or stream.at("TABLE")
    stream.accept("<")
    if stream.peek() in ("TABLE", "RECORD", "ROW", "STRUCT") and stream.peek(1) in ("(", "<"):
        stream.advance()
        items = stream.bracketed(stream.peek()).items()
        fields = [_field(item, nesting) for item in items if not item.accept_phrase(_CONSTRAINT)]
        return form.DataType(text=text, fields=tuple(fields), is_collection=is_collection)

    is_row_type = stream.accept_phrase(_ROW_TYPE_OF)
    is_column_type = stream.accept_phrase(_TYPE_OF)
    name = stream.qualified_name()
    is_row_type |= stream.accept("%", "ROWTYPE")
    is_column_type |= stream.accept("%", "TYPE")
    return form.DataType(
        text=text,
        name=name,
        anchor="rowtype" if is_row_type else "type" if is_column_type else "",
        is_collection=is_collection or stream.has("[", "ARRAY"),
    )


def _field(stream: Stream, nesting: int) -> form.Variable:
    name = stream.name()
    if stream.accept("AS"):  # a computed column
        value = stream.until("PERSISTED").span()
        return form.Variable(span=stream.span(), name=name, default=value)
    field_type = data_type(stream.until(*DEFAULT_MARKS, *_AFTER_FIELD_TYPE), nesting + 1)
    stream.until(*DEFAULT_MARKS)
    return form.Variable(span=stream.span(), name=name, type=field_type, default=default(stream))


def default(stream: Stream, *stops: str) -> Span | None:
    """Read `:= value`, `= value` or `DEFAULT value`, if that comes next."""
    if stream.accept(":", "=") or stream.accept_any("=", "DEFAULT"):
        return stream.until(*stops).span()
    return None


def parameters(stream: Stream) -> tuple[form.Parameter, ...]:
    """Read a list of parameters in parentheses, if one comes next."""
    if not stream.at("("):
        return ()
    return tuple(parameter(item) for item in stream.bracketed().items())


def parameter(stream: Stream) -> form.Parameter:
    mode = _mode(stream)
    start = stream.position
    is_unnamed = stream.rules.name in ("postgres", "redshift") and stream.accept_phrase(_TYPE_ALONE)
    stream.position = start
    name = None if is_unnamed else stream.name()
    mode = _mode(stream) or mode
    stream.accept_any("NOCOPY", "AS")
    marks = ("OUT", "OUTPUT", "READONLY") if stream.rules.name == "tsql" else ()
    parameter_type = data_type(stream.until(*DEFAULT_MARKS, *marks))
    value = default(stream, *marks)
    if stream.accept_any(*marks) in ("OUT", "OUTPUT"):
        mode = "inout"
    stream.expect_end()
    return form.Parameter(
        span=stream.span(), name=name, mode=mode or "in", type=parameter_type, default=value
    )


def _mode(stream: Stream) -> form.Mode | None:
    if stream.accept("IN", "OUT"):
        return "inout"
    follows_name = stream.rules.name == "snowflake" and stream.position and stream.peek(1)
    if follows_name and (word := stream.accept_any("INPUT", "OUTPUT")):
        return "in" if word == "INPUT" else "out"
    is_name = stream.peek(1) in ("", ".", "=", ":", "|")  # OUT is not reserved
    return None if is_name else _MODES.get(stream.accept_any(*_MODES))


def target(stream: Stream) -> form.Target:
    stream.accept(":")
    name = list(stream.qualified_name())
    subscripts = []
    opener = "(" if stream.rules.name == "oracle" else "["
    while stream.at(opener):
        subscripts += [item.span() for item in stream.bracketed(opener).items()]
        if stream.accept("."):
            name += stream.qualified_name()
    return form.Target(tuple(name), tuple(subscripts))


def optional_target(stream: Stream) -> form.Target | None:
    """Read a target if one comes next. Otherwise stay in place."""
    start = stream.position
    if stream.at_name() or stream.at(":"):
        try:
            return target(stream)
        except UnreadableError:
            stream.position = start
    return None


def targets(stream: Stream) -> tuple[form.Target, ...]:
    found = [target(stream)]
    while stream.accept(","):
        found.append(target(stream))
    return tuple(found)


def into(stream: Stream) -> tuple[tuple[form.Target, ...], bool]:
    """Read `[BULK COLLECT] INTO targets` if it comes next. Return them, and whether it is bulk."""
    is_bulk = stream.accept("BULK", "COLLECT", "INTO")
    if not is_bulk and not stream.accept("INTO"):
        return (), False
    stream.accept("STRICT")
    return targets(stream), is_bulk


def arguments(stream: Stream) -> tuple[form.Argument, ...]:
    """Read a list of arguments in parentheses, if one comes next."""
    if not stream.at("("):
        return ()
    return tuple(argument(item) for item in stream.bracketed().items())


def argument(stream: Stream) -> form.Argument:
    mode = _mode(stream) or "in"
    name = None
    if (stream.peek(1), stream.peek(2)) in (("=", ">"), (":", "=")):
        name = stream.name()
        stream.position += 2
    value = stream.until("AS")
    if stream.accept("AS"):  # BigQuery's `USING value AS name`
        name = stream.name()
    stream.expect_end()
    return form.Argument(value.span(), name, mode, whole_target(value))


def whole_target(stream: Stream) -> form.Target | None:
    """Return all of a stream as a target, if it has the shape of one."""
    if stream.peek() in ("NULL", "TRUE", "FALSE", "DEFAULT"):
        return None
    found = optional_target(stream)
    return found if stream.is_done else None


def expressions(stream: Stream) -> tuple[Span, ...]:
    return tuple(item.span() for item in stream.items())
