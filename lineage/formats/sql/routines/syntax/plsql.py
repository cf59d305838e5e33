"""The statements of Oracle's PL/SQL."""

from dataclasses import replace

from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.routines.syntax import (
    commands,
    control,
    directives,
    form,
    phrases,
    plain,
    plsql_definitions,
)
from lineage.formats.sql.routines.syntax.parser import Grammar, Parsed, Parser
from lineage.formats.sql.routines.syntax.stream import phrase

# Few keywords are reserved, so `load(1)`, `close.all` and `start;` are calls.
_AFTER_CALLED_NAME = ("(", ".", ";", "")
_UNRESERVED = ("CALL", "CLOSE", "EXECUTE", "FETCH", "OPEN", "PIPE", "RELEASE", "SAVEPOINT", "START")
_ALWAYS_SQL = ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE")
_PARENT_TYPE = phrase(r"\( SELF AS \S+( \. \S+)? \) \.")


def _prefix(parser: Parser) -> Parsed | None:
    if parser.at("$IF"):
        return directives.as_branches(parser)
    if parser.peek() in _UNRESERVED and parser.peek(1) in _AFTER_CALLED_NAME:
        return commands.assignment(parser) or _call(parser)
    return control.angled_label(parser) or commands.assignment(parser)


def _other(parser: Parser) -> Parsed:
    if parser.accept_phrase(_PARENT_TYPE):
        return _call(parser, (parser.rules.sql_name("SELF"),))
    is_name = parser.peek() not in _ALWAYS_SQL and parser.peek(1) in _AFTER_CALLED_NAME
    if plain.is_sql(parser) and not is_name:
        return plain.statement(parser)
    if parser.peek() in ("END", "ELSE", "EXCEPTION"):
        raise parser.unexpected()
    return _call(parser)


def _call(parser: Parser, owner: QualifiedName = ()) -> Parsed:
    """Read `name(arguments)`. In `list(i).method(x)`, `list(i)` is evaluated first."""
    name = [*owner, *parser.qualified_name()]
    arguments = phrases.arguments(parser)
    receiver_end = None
    while parser.at(".") or parser.at("("):
        receiver_end = parser.position
        if parser.accept("."):
            name += parser.qualified_name()
        arguments = phrases.arguments(parser)
    call = _with_link(
        form.Call(span=parser.parsed(), name=tuple(name), arguments=arguments), parser
    )
    if receiver_end is None:
        return call
    receiver = parser.span(parser.start, receiver_end)
    return [form.Evaluate(span=receiver, expressions=(receiver,)), call]


def _with_link(call: form.Call, parser: Parser) -> form.Call:
    """Take the database link out of a name such as `package.procedure@link.domain`."""
    for position, part in enumerate(call.name):
        own, at_sign, link = part.text.partition("@")
        if at_sign and not part.is_exact:
            name = (*call.name[:position], *([parser.rules.sql_name(own)] if own else []))
            domain = [each.text for each in call.name[position + 1 :]]
            return replace(call, name=name or call.name, link=".".join([link, *domain]))
    return call


def _forall(parser: Parser) -> form.Loop:
    head = parser.until("SAVE", "EXECUTE", "INSERT", "UPDATE", "DELETE", "MERGE")
    parser.accept("SAVE", "EXCEPTIONS")
    loop = control.iterated(form.Loop(span=parser.parsed(), body=()), head)
    body = tuple(parser.statement())
    return replace(loop, span=parser.parsed(), body=body)


def _pipe_row(parser: Parser) -> form.Return:
    parser.expect("ROW")
    value = parser.bracketed().span()
    return form.Return(span=parser.parsed(), value=value, goes_on=True)


GRAMMAR = Grammar(
    keywords={
        **control.KEYWORDS,
        "$ERROR": directives.error,
        "CREATE": plsql_definitions.create,
        "DECLARE": control.declare_block,
        "FORALL": _forall,
        "GOTO": commands.goto,
        "PIPE": _pipe_row,
        "PRAGMA": plsql_definitions.pragma,
        "RAISE_APPLICATION_ERROR": commands.raise_error,
    },
    other=_other,
    prefix=_prefix,
    declaration=plsql_definitions.declaration,
    preprocess=directives.resolved_within_statements,
)
