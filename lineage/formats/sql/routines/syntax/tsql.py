"""T-SQL's batches, routines and triggers."""

from dataclasses import replace

from lineage.formats.sql.routines.syntax import commands, form, headers, phrases, plain, tsql_data
from lineage.formats.sql.routines.syntax.parser import Grammar, Parsed, Parser, Statements, as_block
from lineage.formats.sql.routines.syntax.stream import Stream, phrase
from lineage.formats.sql.routines.syntax.tsql_data import expression
from lineage.formats.sql.routines.syntax.tsql_ends import expression_end

_OPTION = phrase(
    r"EXEC(UTE)? AS (N )?\S+|ENCRYPTION|RECOMPILE|SCHEMABINDING|NATIVE_COMPILATION|INLINE = \w+",
    r"(RETURNS NULL|CALLED) ON NULL INPUT|WITH|,|APPEND|(NOT )?FOR REPLICATION",
)
_TRANSACTION_CONTROL = phrase(
    r"(BEGIN( DISTRIBUTED)?|SAVE|COMMIT|ROLLBACK)( TRAN| TRANSACTION| WORK)?( \S+)?"
    r"( WITH MARK( N)?( \?)?| WITH \( DELAYED_DURABILITY = \w+ \))?$",
    r"(CLOSE|DEALLOCATE)( GLOBAL)? \S+$|REVERT( WITH COOKIE = \S+)?$",
    r"WAITFOR (DELAY|TIME)( N)? \S+$",
    r"(OPEN|CLOSE) (MASTER KEY|SYMMETRIC KEY|ALL SYMMETRIC KEYS)( \S+)*$",
)
_DEFINITION = phrase(r"(CREATE( OR ALTER)?|ALTER) (PROC|PROCEDURE|FUNCTION|TRIGGER|VIEW)")


def _create(parser: Parser) -> Parsed:
    words = headers.opening(parser)
    is_routine = words.word in ("PROC", "PROCEDURE", "FUNCTION", "TRIGGER")
    routine = headers.named_routine(parser, words) if is_routine else None
    if routine is None:
        return tsql_data.statement(parser)
    if routine.kind == "trigger":
        routine = replace(routine, trigger=_trigger(parser))
    else:
        routine = _with_signature(parser, routine)
    _skip_options(parser)
    parser.accept("AS")
    routine = _with_body(parser, routine)
    return replace(routine, span=parser.parsed())


def _skip_options(parser: Parser) -> None:
    while parser.accept_phrase(_OPTION):
        pass


def _with_signature(parser: Parser, routine: form.Routine) -> form.Routine:
    if parser.at(";") and parser.peek(1).isdigit():
        parser.position += 2
    parameters = list(phrases.parameters(parser))
    while parser.peek().startswith("@"):
        start = parser.position
        parser.position += 2 if parser.peek(1) == "AS" else 1
        parser.until(",", "AS", "WITH", "FOR")
        parameters.append(phrases.parameter(parser.window(start, parser.position)))
        parser.accept(",")
    routine = replace(routine, parameters=tuple(parameters))
    if not parser.accept("RETURNS"):
        return routine
    variable = parser.name() if parser.peek().startswith("@") else None
    returns = phrases.data_type(parser.until("WITH", "AS", "BEGIN", "RETURN", "EXTERNAL"))
    return replace(routine, returns=returns, result_variable=variable)


def _trigger(parser: Parser) -> form.Trigger:
    parser.expect("ON")
    has_no_table = parser.accept("DATABASE") or parser.accept("ALL", "SERVER")
    table = () if has_no_table else parser.qualified_name()
    _skip_options(parser)
    is_instead = parser.accept("INSTEAD", "OF")
    if not is_instead and not parser.accept("FOR"):
        parser.expect("AFTER")
    events = [parser.advance().word]
    while parser.accept(","):
        events.append(parser.advance().word)
    return form.Trigger(
        table=table,
        timing="instead" if is_instead else "after",
        events=tuple(events),
        new_names=(parser.rules.sql_name("inserted"),),
        old_names=(parser.rules.sql_name("deleted"),),
    )


def _with_body(parser: Parser, routine: form.Routine) -> form.Routine:
    start = parser.position
    if parser.accept("EXTERNAL", "NAME"):
        return replace(routine, language="clr", foreign_body=expression(parser).span())
    if routine.kind == "function" and parser.accept("RETURN"):
        rows = tsql_data.query(parser).unwrapped().span()
        result = form.Return(span=parser.span(start, parser.position), rows=rows)
        return headers.returning(routine, result)
    # A body runs to the end of its batch, and cannot hold another definition.
    statements: list[form.Statement] = []
    while not parser.is_done and not _is_at_definition(parser):
        if not parser.accept(";"):
            statements += parser.statement()
    span = parser.span(start, parser.position) if statements else parser.parsed()
    return replace(routine, body=as_block(span, tuple(statements), is_scope=False))


def _is_at_definition(parser: Parser) -> bool:
    position = parser.position
    is_definition = parser.accept_phrase(_DEFINITION)
    parser.position = position
    return is_definition


def _begin(parser: Parser) -> Parsed:
    if parser.peek() in ("TRAN", "TRANSACTION", "DISTRIBUTED"):
        return _harmless(parser)
    if parser.peek() in ("DIALOG", "CONVERSATION"):
        raise parser.unexpected()
    if parser.accept("TRY"):
        return _try_catch(parser)
    if parser.accept("ATOMIC", "WITH"):
        parser.skip_bracketed()
    body = _block_statements(parser) + parser.close("END")
    return form.Block(span=parser.parsed(), body=body, is_scope=False)


def _block_statements(parser: Parser) -> Statements:
    body = list(parser.statements("END"))
    while parser.at("END", "CONVERSATION"):
        body += parser.statement()
        body += parser.statements("END")
    return tuple(body)


def _try_catch(parser: Parser) -> form.Block:
    body = _block_statements(parser) + parser.close("END", "TRY")
    parser.accept(";")
    start = parser.position
    handlers = []
    if parser.at("BEGIN", "CATCH"):
        parser.position += 2
        caught = _block_statements(parser) + parser.close("END", "CATCH")
        handlers.append(form.Handler(span=parser.span(start, parser.position), body=caught))
    else:
        body += parser.close("BEGIN", "CATCH")
    return form.Block(span=parser.parsed(), body=body, handlers=tuple(handlers), is_scope=False)


def _if(parser: Parser) -> form.If:
    branches = [_branch(parser)]
    while parser.accept("ELSE", "IF"):
        branches.append(_branch(parser))
    otherwise = _one_statement(parser) if parser.accept("ELSE") else ()
    return form.If(span=parser.parsed(), branches=tuple(branches), otherwise=otherwise)


def _branch(parser: Parser) -> form.Branch:
    condition = expression(parser).span()
    return form.Branch(condition, _one_statement(parser))


def _one_statement(parser: Parser) -> Statements:
    parser.accept(";")
    statements = tuple(parser.statement())
    while parser.accept(";"):
        pass
    return statements


def _while(parser: Parser) -> form.Loop:
    branch = _branch(parser)
    return form.Loop(span=parser.parsed(), body=branch.body, condition=branch.condition)


def _declare(parser: Parser) -> Parsed:
    if not parser.peek().startswith("@") or (
        parser.peek(1) == "CURSOR" and parser.peek(2) == "FOR"
    ):
        name = parser.name()
        query = tsql_data.cursor_query(parser)
        return form.Cursor(span=parser.parsed(), name=name, query=query)
    return [_variable(item) for item in expression(parser).items()]


def _variable(stream: Stream) -> form.Variable:
    name = stream.name()
    stream.accept("AS")
    data_type = phrases.data_type(stream.until("="))
    default = phrases.default(stream)
    return form.Variable(span=stream.span(), name=name, type=data_type, default=default)


def _open(parser: Parser) -> Parsed:
    if parser.peek(1) == "KEY":
        return _harmless(parser)
    parser.accept("GLOBAL")
    cursor = parser.qualified_name()
    return form.Open(span=parser.parsed(), cursor=cursor)


def _harmless(parser: Parser) -> form.Evaluate:
    expression(parser)
    stream = parser.window(parser.start, parser.position)
    if not stream.accept_phrase(_TRANSACTION_CONTROL):
        raise stream.unexpected()
    return commands.nothing(parser)


def _print(parser: Parser) -> form.Evaluate:
    message = expression(parser).span()
    return form.Evaluate(span=parser.parsed(), expressions=(message,))


def _raiserror(parser: Parser) -> form.Evaluate:
    """RAISERROR does not leave the routine. In a TRY it may lead to the CATCH, as any error may."""
    stream = expression(parser)
    if stream.at("("):
        expressions = phrases.expressions(stream.bracketed())
    else:  # the old `RAISERROR number message`
        stream.advance()
        expressions = (stream.until("WITH").span(),)
    if not stream.at("WITH"):
        stream.expect_end()
    return form.Evaluate(span=parser.parsed(), expressions=expressions)


def _throw(parser: Parser) -> form.Jump:
    expressions = phrases.expressions(expression(parser))
    return form.Jump(span=parser.parsed(), kind="raise", expressions=expressions)


def _break(parser: Parser) -> form.Jump:
    return form.Jump(
        span=parser.parsed(), kind="exit" if parser.peek(-1) == "BREAK" else "continue"
    )


def _other(parser: Parser) -> Parsed:
    if parser.peek(1) == ":" and parser.peek(2) != ":":
        name = parser.name()
        parser.advance()
        return form.Label(span=parser.parsed(), name=name)
    if plain.is_sql(parser):
        return tsql_data.statement(parser)
    if parser.position == 0 and parser.at_name() and parser.peek() not in ("END", "ELSE"):
        return tsql_data.execute(parser)  # a batch's first statement needs no EXEC
    error = parser.unexpected()
    parser.advance()
    raise error


GRAMMAR = Grammar(
    keywords={
        "ALTER": _create,
        "BEGIN": _begin,
        "BREAK": _break,
        "CLOSE": _harmless,
        "COMMIT": _harmless,
        "CONTINUE": _break,
        "CREATE": _create,
        "DEALLOCATE": _harmless,
        "DECLARE": _declare,
        "EXEC": tsql_data.execute,
        "EXECUTE": tsql_data.execute,
        "FETCH": commands.fetch,
        "GOTO": commands.goto,
        "IF": _if,
        "OPEN": _open,
        "PRINT": _print,
        "RAISERROR": _raiserror,
        "RETURN": commands.return_value,
        "REVERT": _harmless,
        "ROLLBACK": _harmless,
        "SAVE": _harmless,
        "SET": tsql_data.set_statement,
        "THROW": _throw,
        "WAITFOR": _harmless,
        "WHILE": _while,
    },
    other=_other,
    needs_semicolons=False,
    next_statement=expression_end,
)
