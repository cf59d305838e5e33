"""What PL/SQL defines and declares: routines, packages, types, triggers, cursors and variables."""

from dataclasses import replace

from lineage.formats.sql.routines.syntax import (
    commands,
    control,
    directives,
    form,
    headers,
    phrases,
    plain,
    triggers,
)
from lineage.formats.sql.routines.syntax.parser import Parsed, Parser
from lineage.formats.sql.routines.syntax.stream import UnreadableError, phrase
from lineage.formats.sql.routines.syntax.texts import unknown_condition

_PROPERTY = phrase(
    r"AUTHID \w+|DETERMINISTIC|PIPELINED( (ROW|TABLE) POLYMORPHIC)?|PARALLEL_ENABLE|RESULT_CACHE",
    r"RELIES_ON|ACCESSIBLE BY|SHARING = \w+|DEFAULT COLLATION \w+|SQL_MACRO",
)
_AFTER_RESULT_TYPE = (
    "IS", "AS", "AUTHID", "DETERMINISTIC", "PIPELINED", "PARALLEL_ENABLE", "RESULT_CACHE",
    "ACCESSIBLE", "SQL_MACRO", "AGGREGATE", "WRAPPED",
)  # fmt: skip
_METHOD_MODIFIERS = phrase(
    r"((NOT|OVERRIDING|FINAL|INSTANTIABLE|MAP|ORDER) )*(MEMBER|STATIC|CONSTRUCTOR)"
    r"(?= (FUNCTION|PROCEDURE)\b)"
)
_FOREIGN_CODE = phrase(r"LANGUAGE(?= (JAVA|C)\b)|EXTERNAL(?= (NAME|LIBRARY|LANGUAGE)\b)|MLE MODULE")
_TIMING_POINT = phrase(r"(BEFORE|AFTER) (STATEMENT|EACH ROW)|INSTEAD OF EACH ROW")
_WRAPPED = "This code is wrapped, so its text cannot be read."


def create(parser: Parser) -> Parsed:
    words = headers.opening(parser)
    if words.word == "PACKAGE" or (words.word == "TYPE" and parser.at("BODY")):
        return _package(parser, words)
    routine = headers.named_routine(parser, words)
    if routine is None:
        return plain.verbatim(parser)
    if routine.kind == "trigger":
        return _trigger(parser, routine)
    return _subprogram(parser, routine)


def _skip_properties(parser: Parser) -> None:
    if parser.at("WRAPPED"):
        raise UnreadableError(_WRAPPED)
    while parser.accept_phrase(_PROPERTY):
        if parser.peek(-1) == "SQL_MACRO":
            raise UnreadableError("A SQL macro is not followed.")
        if parser.at("("):
            parser.skip_bracketed()


def _expect_is(parser: Parser) -> None:
    if not parser.accept("AS"):
        parser.expect("IS")


def _package(parser: Parser, words: headers.Opening) -> form.Package:
    is_body = parser.accept("BODY")
    parser.accept("IF", "NOT", "EXISTS")
    parser.begin_definition()
    name = parser.qualified_name()
    _skip_properties(parser)
    _expect_is(parser)
    declarations = parser.statements("BEGIN", "END", rule=declaration)
    body = None
    if parser.at("BEGIN"):
        body = _block(parser)
    else:
        declarations += parser.close("END")
        control.end_label(parser)
    return form.Package(
        span=parser.parsed(),
        name=name,
        is_body=is_body,
        declarations=declarations,
        body=body,
        replaces=words.replaces,
    )


def _block(parser: Parser) -> form.Block:
    """Read declarations, which no DECLARE need open, and their BEGIN … END."""
    start = parser.position
    block = control.declare_block(parser)
    return replace(block, span=parser.span(start, parser.position))


def _subprogram(parser: Parser, routine: form.Routine) -> form.Routine:
    """Read what follows the name of a procedure or function."""
    routine = replace(routine, parameters=phrases.parameters(parser), language="plsql")
    if parser.accept("RETURN") and not parser.accept("SELF", "AS", "RESULT"):
        routine = replace(routine, returns=phrases.data_type(parser.until(*_AFTER_RESULT_TYPE)))
    _skip_properties(parser)
    if parser.accept("AGGREGATE", "USING") or parser.accept("USING"):  # a type implements it
        routine = replace(routine, language="odci", foreign_body=parser.until().span())
    elif parser.accept_any("IS", "AS"):
        routine = _with_code(parser, routine)
    elif not routine.is_local:
        raise parser.unexpected("IS")
    return replace(routine, span=parser.parsed())


def _with_code(parser: Parser, routine: form.Routine) -> form.Routine:
    if parser.accept_phrase(_FOREIGN_CODE):
        default = "javascript" if parser.peek(-1) == "MODULE" else "c"
        language = "java" if parser.at("JAVA") else default
        return replace(routine, language=language, foreign_body=parser.until().span())
    return replace(routine, body=_block(parser))


def _trigger(parser: Parser, routine: form.Routine) -> form.Routine:
    routine = replace(triggers.with_trigger(parser, routine), language="plsql")
    if not parser.accept("COMPOUND", "TRIGGER"):
        return headers.with_body(parser, routine)
    body = _compound_body(parser)
    trigger = routine.trigger and replace(routine.trigger, is_for_each_row=True)
    return replace(routine, span=parser.parsed(), body=body, trigger=trigger)


def _compound_body(parser: Parser) -> form.Block:
    """Read a compound trigger's declarations and sections, and put them in the order of firing."""
    start = parser.position
    declarations = parser.statements("BEFORE", "AFTER", "INSTEAD", "END", rule=declaration)
    sections: dict[str, list[form.Block]] = {}
    while point := _timing_point(parser):
        _expect_is(parser)
        sections.setdefault(point, []).append(_block(parser))
        _timing_point(parser)
        parser.expect(";")
    declarations += parser.close("END")
    control.end_label(parser)

    span = parser.span(start, parser.position)
    for_rows = ("BEFORE ROW", "INSTEAD ROW", "AFTER ROW")
    each_row = tuple(block for point in for_rows for block in sections.get(point, ()))
    body = (
        *declarations,
        *sections.get("BEFORE STATEMENT", ()),
        form.Loop(span=span, body=each_row, condition=unknown_condition(parser)),
        *sections.get("AFTER STATEMENT", ()),
    )
    return form.Block(span=span, body=body)


def _timing_point(parser: Parser) -> str:
    """Read `BEFORE EACH ROW` or the like if it comes next, and return its first and last words."""
    first = parser.peek()
    if not parser.accept_phrase(_TIMING_POINT):
        return ""
    return f"{first} {parser.peek(-1)}"


def declaration(parser: Parser) -> Parsed:
    if parser.at("$IF"):
        return directives.as_declarations(parser)
    if parser.accept("$ERROR"):
        return directives.error(parser)
    if parser.accept("PRAGMA"):
        return pragma(parser)
    if parser.peek() in ("TYPE", "SUBTYPE") and parser.peek(2) == "IS":
        return commands.type_declaration(parser)
    if parser.accept("CURSOR"):
        return _cursor(parser)
    has_self = parser.accept_phrase(_METHOD_MODIFIERS) and parser.peek(-1) != "STATIC"
    if word := parser.accept_any("PROCEDURE", "FUNCTION"):
        kind: form.RoutineKind = "function" if word == "FUNCTION" else "procedure"
        name = (parser.name(),)
        routine = form.Routine(span=parser.parsed(), kind=kind, name=name, is_local=True)
        routine = _subprogram(parser, routine)
        return _with_self(parser, routine) if has_self else routine
    return commands.variable(parser, parser.name())


def _with_self(parser: Parser, method: form.Routine) -> form.Routine:
    """Make SELF a variable of a method, since callers pass no argument for it."""
    self_name = parser.rules.sql_name("SELF")
    parameters = tuple(each for each in method.parameters if each.name != self_name)
    if method.body is None:
        return replace(method, parameters=parameters)
    variable = form.Variable(span=parser.span(parser.start, parser.start + 1), name=self_name)
    body = replace(method.body, body=(variable, *method.body.body))
    return replace(method, parameters=parameters, body=body)


def pragma(parser: Parser) -> form.Evaluate:
    parser.name()
    if parser.at("("):
        parser.skip_bracketed()
    return commands.nothing(parser)


def _cursor(parser: Parser) -> form.Cursor:
    name = parser.name()
    parameters = phrases.parameters(parser)
    if parser.accept("RETURN"):
        phrases.data_type(parser.until("IS"))
    query = parser.until().span() if parser.accept("IS") else None
    return form.Cursor(span=parser.parsed(), name=name, parameters=parameters, query=query)
