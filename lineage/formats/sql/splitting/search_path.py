"""Statements such as USE and SET search_path, which say where bare names are looked up."""

import re

from lineage.formats.sql.dialects import DialectRules, QualifiedName, SearchPath
from lineage.formats.sql.splitting.tokens import Span, name_at, tokenize

_COMMAND = re.compile(
    r"SET( SESSION| LOCAL)? SEARCH_PATH (TO|=)|SET( CURRENT)? (CURRENT_)?SCHEMA( =)?(?= )"
    r"|ALTER SESSION SET CURRENT_SCHEMA =|USE( SCHEMA| DATABASE| CATALOG)?(?= )"
)
_LIST_OF_NAMES = re.compile(r"\S+( [.,] \S+)*")
_SET_CONFIG = re.compile(r"SELECT (PG_CATALOG \. )?SET_CONFIG \( \? , \? , \w+ \)")


def search_path_after(span: Span, rules: DialectRules, before: SearchPath) -> SearchPath | None:
    """Return the search path that a statement sets, or None if it is another kind of statement."""
    database = before[0][:-1] if before else ()
    if span.opening == "RESET SEARCH_PATH":
        return default_path(database, rules)
    if _SET_CONFIG.fullmatch(span.opening):
        setting, value = (token.text[1:-1] for token in span.tokens if token.word == "?")
        names = _names(Span(value, tokenize(value, rules), span.line), 0, rules)
        return _within(database, names, rules) if setting.lower() == "search_path" else None

    found = _COMMAND.match(span.opening)
    start = len(found[0].split()) if found else 0
    if not found or not _LIST_OF_NAMES.fullmatch(" ".join(span.words()[start:])):
        return None
    names = _names(span, start, rules)
    has_databases = rules.name in ("tsql", "snowflake") and found[0] in ("USE", "USE DATABASE")
    if (has_databases or found[0] == "USE CATALOG") and names and len(names[0]) == 1:
        return default_path(names[0], rules)
    return _within(database, names, rules)


def default_path(database: QualifiedName, rules: DialectRules) -> SearchPath:
    """Return the path of a new connection to a database, which may be unnamed."""
    return ((*database, rules.stored_name(rules.default_schema or "public")),) if database else ()


def _names(span: Span, start: int, rules: DialectRules) -> list[QualifiedName]:
    commas = [position + 1 for position, token in enumerate(span.tokens) if token.text == ","]
    listed = (name_at(span.tokens, position, rules) for position in [start, *commas])
    ignored = ("$user", "pg_temp", "default") if rules.name == "postgres" else ("$user",)
    return [name for name in listed if name and name[0].text not in ignored]


def _within(database: QualifiedName, names: list[QualifiedName], rules: DialectRules) -> SearchPath:
    path = tuple(name if len(name) > 1 else (*database, *name) for name in names)
    return path or default_path(database, rules)
