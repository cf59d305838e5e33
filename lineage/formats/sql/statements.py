"""Picks out the statements of a script that bear on lineage, also from inside routines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sqlglot import exp

from lineage.formats.sql import tsql
from lineage.formats.sql.dialects import DialectRules, SearchPath
from lineage.formats.sql.parser import Statement, excerpt_of, parse_statement
from lineage.formats.sql.search_path import search_path_after
from lineage.formats.sql.splitter import Span, name_at, split

_OBJECTS_WITHOUT_DATA = (
    "INDEX|SEQUENCE|ROLE|USER|EXTENSION|TYPE|DOMAIN|POLICY|AGGREGATE|STATISTICS|TABLESPACE|LANGUAGE"
    "|OPERATOR|CAST|COLLATION|PUBLICATION|SERVER|WAREHOUSE|STAGE|FILE FORMAT|TEXT SEARCH|LOGIN"
)
# Statements that neither define nor move a column.
_HARMLESS = re.compile(
    r"(GRANT|REVOKE|DENY|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|START TRANSACTION|ANALY[SZ]E|VACUUM"
    r"|CLUSTER|REINDEX|REFRESH|LOCK|UNLOCK|RESET|SHOW|DESCRIBE|EXPLAIN|PRINT|CHECKPOINT|OPTIMIZE"
    r"|MSCK|EXIT|UNCACHE|PRAGMA|DISCARD|TRUNCATE|UPDATE STATISTICS)\b"
    r"|(BEGIN|END)( (TRANSACTION|TRAN|WORK)\b.*)?$|SET (?!@)"
    r"|SELECT PG_CATALOG \. SET(VAL|_CONFIG)\b"
    r"|ALTER (SESSION|SYSTEM|DEFAULT PRIVILEGES)\b|CREATE( OR REPLACE)? DATABASE\b"
    rf"|(CREATE|ALTER|DROP)( (OR REPLACE|UNIQUE|(NON)?CLUSTERED|BITMAP|FULLTEXT))*"
    rf" ({_OBJECTS_WITHOUT_DATA})\b(?! BODY)"
    r"|COMMENT ON (?!TABLE|COLUMN|VIEW|MATERIALIZED)|DROP (TRIGGER|RULE)\b"
    r"|ALTER [^,]* OWNER TO [^,]*$"
    r"|ALTER TABLE( IF EXISTS)?( ONLY)? \S+( \. \S+)*( WITH (NO)?CHECK| ALTER( COLUMN)? \S+)?"
    r" (ENABLE|DISABLE|FORCE|ATTACH PARTITION|CLUSTER ON|REPLICA IDENTITY|(NO)?CHECK CONSTRAINT"
    r"|VALIDATE CONSTRAINT|ADD GENERATED|SET STATISTICS|SET STORAGE|SET TBLPROPERTIES)\b"
)
_QUERY_WORDS = {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"}
_BLOCK_START = re.compile(r"(DO|DECLARE|BEGIN|IF|WHILE|SET)\b")
_UNFOLLOWED_WORDS = {"EXECUTE", "EXEC", "CURSOR", "LOOP"}


def statements_of(script: str, rules: DialectRules) -> list[Statement]:
    """Parse a script's statements, and give each the search path that holds where it stands."""
    statements = []
    path: SearchPath = ()
    for span in split(script, rules):
        new_path = search_path_after(span, rules, path)
        if new_path is not None:
            path = new_path
            continue
        for statement in _statements_in(span, rules):
            statements.append(replace(statement, search_path=statement.search_path or path))
    return statements


def _statements_in(span: Span, rules: DialectRules) -> Iterator[Statement]:
    may_be_several = rules.name == "tsql" and not span.is_routine
    if may_be_several and (starts := tsql.statement_starts(span)):
        for part in span.cut_before(starts):
            yield from _statements_in(part, rules)
    elif _is_harmless(span):
        return
    elif span.opening.startswith("CREATE SCHEMA"):
        yield from _schema_elements(span, rules)
    elif span.is_routine or _BLOCK_START.match(span.opening):
        yield from _procedural_statements(span, rules)
    else:
        yield parse_statement(span, rules)


def _is_harmless(span: Span) -> bool:
    """Whether a statement is known to have no effect on lineage."""
    if not _HARMLESS.match(span.opening):
        return False
    words = [token.word for token in span.tokens if not token.depth]
    drops_dependents = words[0] == "DROP" and words[-1] == "CASCADE" and words[1] != "INDEX"
    has_further_actions = words[:2] == ["ALTER", "TABLE"] and "," in words
    return not (drops_dependents or has_further_actions)


def _schema_elements(span: Span, rules: DialectRules) -> Iterator[Statement]:
    """Parse the elements of CREATE SCHEMA s CREATE TABLE … CREATE VIEW …, which belong to s."""
    words = span.words()
    if words[2:3] == ["IF"]:
        name_start = 5
    elif words[2:3] == ["AUTHORIZATION"]:
        name_start = 3
    else:
        name_start = 2
    schema = name_at(span.tokens, name_start, rules)
    path = (schema, (rules.stored_name(rules.default_schema),))
    starts = [position for position, word in enumerate(words) if word in ("CREATE", "GRANT")]
    for element in span.cut_before(starts)[1:]:
        for statement in _statements_in(element, rules):
            yield replace(statement, search_path=path)


def _procedural_statements(span: Span, rules: DialectRules) -> Iterator[Statement]:
    """Parse the plain statements in a routine or block.

    Variables, cursors and SQL in strings are not followed. If it has any, an error comes last.
    """
    first_words = _QUERY_WORDS | {"CREATE"}
    if not span.is_routine:  # a stored routine's DROP or ALTER says nothing of tables as they are
        first_words |= {"ALTER", "DROP"}

    statements = []
    is_complete = True
    for part in _body_of(span, rules):
        words = part.words()
        if _UNFOLLOWED_WORDS.intersection(words):
            is_complete = False
        start = _plain_statement_start(part, words, first_words)
        if start is None:
            continue
        stop = _plain_statement_stop(part, words, start)
        for statement in _statements_in(part.part(start, stop), rules):
            statements.append(replace(statement, is_in_routine=span.is_routine, has_variables=True))
        if first_words.intersection(words[stop:]):
            is_complete = False

    is_trigger = "TRIGGER" in span.opening.split()
    if is_trigger and any(token.word == "EXECUTE" for token in span.tokens[-12:]):
        return  # it only names a function
    yield from statements
    if not is_complete or is_trigger or any(map(_assigns_variables, statements)):
        error = f"{excerpt_of(span)} is procedural code. Only its plain statements were read."
        yield Statement(span.part(0, 1), error=error, is_in_routine=span.is_routine)


def _plain_statement_start(span: Span, words: list[str], first_words: set[str]) -> int | None:
    """Find where a plain statement starts, after procedural words such as IF … THEN."""
    for position, word in enumerate(words):
        if (
            word in first_words
            and _can_start_statement(words, position)
            and not span.part(position, position + 9).is_routine
        ):
            return position
    return None


def _can_start_statement(words: list[str], position: int) -> bool:
    """Whether a keyword is used as a statement's first, unlike INSERT in AFTER INSERT."""
    if words[position] == "WITH":
        after = words[position + 1 : position + 4]
        return "AS" in after or "(" in after[1:2]
    before = words[position - 1] if position else ""
    return before not in ("BEFORE", "AFTER", "OF", "OR", "FOR", "ON", ",")


def _plain_statement_stop(span: Span, words: list[str], start: int) -> int:
    """Find where a plain statement ends: at its enclosing parenthesis, or at its block's END."""
    stop = start
    while stop < len(words) and span.tokens[stop].depth >= span.tokens[start].depth:
        stop += 1
    ends_block = words[stop - 1] == "END" and words.count("END") > words.count("CASE")
    return stop - 1 if ends_block else stop


def _assigns_variables(statement: Statement) -> bool:
    if not isinstance(statement.tree, exp.Select):
        return False
    return bool(statement.tree.args.get("into")) or statement.span.tokens[1].text.startswith("@")


def _body_of(span: Span, rules: DialectRules) -> Iterator[Span]:
    """Cut a routine at its semicolons. If its body is a string, that is cut instead."""
    for before, token in pairwise(span.tokens):
        if token.kind == "string" and (token.text.startswith("$") or before.word == "AS"):
            yield from split(_unquoted(token.text), rules, span.line_of(token))
            return
    start = 0
    semicolons = [position for position, token in enumerate(span.tokens) if token.text == ";"]
    for stop in [*semicolons, len(span.tokens)]:
        if stop > start:
            yield span.part(start, stop)
        start = stop + 1


def _unquoted(string: str) -> str:
    if string.startswith("$"):
        tag_length = string.index("$", 1) + 1
        return string[tag_length:-tag_length]
    return string[1:-1].replace("''", "'")
