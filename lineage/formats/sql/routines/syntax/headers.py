"""What stands before the body of a procedure or function."""

from dataclasses import dataclass, replace

from lineage.formats.sql.dialects import Name, SearchPath
from lineage.formats.sql.routines.syntax import form, phrases
from lineage.formats.sql.routines.syntax.parser import Parser, as_block
from lineage.formats.sql.routines.syntax.stream import Stream, phrase

_KINDS: dict[str, form.RoutineKind] = {
    "PROCEDURE": "procedure",
    "PROC": "procedure",
    "FUNCTION": "function",
    "MACRO": "function",
    "TRIGGER": "trigger",
    "TASK": "task",
    "EVENT": "task",
    "RULE": "rule",
}
_MODIFIER = phrase(
    r"OR (REPLACE|ALTER)|(NON)?EDITIONABLE|TEMP(ORARY)?|SECURE|CONSTRAINT|AGGREGATE|EXTERNAL",
    r"(TABLE|DATA METRIC)(?= FUNCTION)|EVENT(?= (TRIGGER|TABLE)\b)",
    r"DEFINER =( (?!SELECT )\S+){1,9}?(?= (PROCEDURE|FUNCTION|TRIGGER|EVENT|AGGREGATE|PACKAGE)\b)",
)
# Properties of a routine that say nothing of lineage.
_PROPERTY = phrase(
    r"IMMUTABLE|STABLE|VOLATILE|STRICT|WINDOW|(NOT )?LEAKPROOF|PARALLEL \w+|SUPPORT \S+( \. \S+)?",
    r"(RETURNS NULL|CALLED) ON NULL INPUT|(EXTERNAL |SQL )?SECURITY (DEFINER|INVOKER)",
    r"(COST|ROWS) \S+( \. \d+)?|NONATOMIC|(NOT )?(DETERMINISTIC|FENCED|SECURED|NULL|VARIANT)",
    r"(CONTAINS|NO) SQL|(READS|MODIFIES) SQL DATA|COMMENT( =)? \?|MEMOIZABLE|COPY GRANTS",
    r"EXECUTE AS (OWNER|(RESTRICTED )?CALLER)|SPECIFIC \S+( \. \S+)?|(DYNAMIC )?RESULT SETS? \d+",
    r"(NO )?EXTERNAL ACTION|INHERIT SPECIAL REGISTERS|(OLD|NEW) SAVEPOINT LEVEL|AUTONOMOUS",
    r"COMMIT ON RETURN (YES|NO)|PARAMETER (STYLE|CCSID) \S+|STATIC DISPATCH",
    r"(RUNTIME_VERSION|HANDLER|TARGET_PATH) = \S+( \. \d+)?|(DIS)?ALLOW (PARALLEL|DEBUG MODE)",
    r"(REMOTE )?WITH CONNECTION \S+( \. \S+)*",
)
_PROPERTY_WITH_LIST = phrase(
    r"OPTIONS|WITH(?= \()|(PACKAGES|IMPORTS|SECRETS|EXTERNAL_ACCESS_INTEGRATIONS) ="
)
_AFTER_RESULT_TYPE = (
    "AS",
    "LANGUAGE",
    "BEGIN",
    "RETURN",
    "SET",
    "OPTIONS",
    "EXTERNAL",
    "SONAME",
    "SOURCE",
    "API_INTEGRATION",
)


@dataclass(frozen=True)
class Opening:
    """The words of a definition up to its name."""

    word: str  # such as PROCEDURE or PACKAGE
    replaces: bool


def opening(stream: Stream) -> Opening:
    """Read what follows CREATE or ALTER, up to and including the kind of object."""
    replaces = stream.peek(-1) == "ALTER" or stream.at("OR")
    while stream.accept_phrase(_MODIFIER):
        pass
    word = stream.advance().word
    stream.accept("IF", "NOT", "EXISTS")
    return Opening(word, replaces)


def named_routine(parser: Parser, words: Opening) -> form.Routine | None:
    """Read a routine's name. Return None if some other kind of object is being defined."""
    if words.word not in _KINDS:
        return None
    parser.begin_definition()
    name = parser.qualified_name()
    return form.Routine(
        span=parser.parsed(), kind=_KINDS[words.word], name=name, replaces=words.replaces
    )


def with_properties(parser: Parser, routine: form.Routine) -> form.Routine:
    """Read RETURNS, LANGUAGE and other properties, for as long as they come."""
    while True:
        if _skip_property(parser):
            continue
        if parser.accept("RETURNS"):
            routine = replace(routine, returns=_result_type(parser))
        elif parser.accept("LANGUAGE"):
            routine = replace(routine, language=language(parser))
        else:
            return routine


def language(stream: Stream) -> str:
    return stream.advance().text.strip("'\"").lower()


def _skip_property(stream: Stream) -> bool:
    if stream.accept_phrase(_PROPERTY_WITH_LIST):
        stream.skip_bracketed()
        return True
    return stream.accept_phrase(_PROPERTY)


def _result_type(parser: Parser) -> form.DataType | None:
    start = parser.position
    parser.advance()
    while not parser.is_done and not _is_after_type(parser):
        if parser.at("("):
            parser.bracketed()
        else:
            parser.advance()
    return phrases.data_type(parser.window(start, parser.position))


def _is_after_type(parser: Parser) -> bool:
    is_character_set = (parser.peek(-1), parser.peek()) == ("CHARACTER", "SET")
    if is_character_set or parser.peek(-1) in (".", "SETOF", "<", ","):
        return False
    if parser.peek() in (*_AFTER_RESULT_TYPE, ";") or parser.peek(1) == ":":
        return True
    if parser.rules.name == "mysql" and parser.peek() in parser.grammar.keywords:
        return True
    position = parser.position
    is_property = _skip_property(parser)
    parser.position = position
    return is_property


def search_path(stream: Stream) -> SearchPath:
    """Read the value of PostgreSQL's setting."""
    schemas: list[Name] = []
    while not schemas or stream.accept(","):
        token = stream.advance()
        is_quoted = token.kind != "word"
        text = token.text[1:-1] if is_quoted else token.text
        schemas.append(stream.rules.sql_name(text, is_quoted=is_quoted))
    return tuple((name,) for name in schemas if name.text not in ("", "$user"))


def with_body(parser: Parser, routine: form.Routine) -> form.Routine:
    """Read one statement, which is often a block, as the routine's body."""
    start = parser.position
    statements = tuple(parser.statement())
    body = as_block(parser.span(start, parser.position), statements)
    return replace(routine, span=parser.parsed(), body=body)


def result_of(routine: form.Routine, body: Stream) -> form.Return:
    """Make the RETURN of a function whose body is one expression or query."""
    span = body.span()
    if (routine.returns and routine.returns.is_table) or body.peek() in ("SELECT", "WITH"):
        return form.Return(span=span, rows=span)
    return form.Return(span=span, value=span)


def returning(routine: form.Routine, result: form.Return) -> form.Routine:
    """Give a routine a body that is one expression or query."""
    return replace(routine, body=form.Block(span=result.span, body=(result,)))
