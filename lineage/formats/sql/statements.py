"""Picks out the statements of a script that bear on lineage."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lineage.formats.sql import tsql
from lineage.formats.sql.dialects import DialectRules, SearchPath
from lineage.formats.sql.kinds import plain_statement
from lineage.formats.sql.parser import Statement
from lineage.formats.sql.procedural import procedural_statements
from lineage.formats.sql.search_path import search_path_after
from lineage.formats.sql.splitter import Span, name_at, split

_BLOCK_START = re.compile(r"(DO|DECLARE|IF|WHILE)\b|SET @|BEGIN (?!TRAN|WORK)")


def statements_of(
    script: str, rules: DialectRules, *, keeps_harmless: bool = False
) -> list[Statement]:
    """Parse a script's statements, and give each the search path that holds where it stands."""
    statements = []
    path: SearchPath = ()
    for span in split(script, rules):
        new_path = search_path_after(span, rules, path)
        if new_path is not None:
            path = new_path
            continue
        for statement in _statements_in(span, rules):
            if keeps_harmless or not statement.is_harmless:
                statements.append(replace(statement, search_path=statement.search_path or path))
    return statements


def _statements_in(span: Span, rules: DialectRules) -> Iterator[Statement]:
    may_be_several = rules.name == "tsql" and not span.is_routine
    if may_be_several and (starts := tsql.statement_starts(span)):
        for part in span.cut_before(starts):
            yield from _statements_in(part, rules)
    elif span.opening.startswith("CREATE SCHEMA"):
        yield from _schema_elements(span, rules)
    elif span.is_routine or _BLOCK_START.match(span.opening):
        yield from procedural_statements(span, rules)
    else:
        yield plain_statement(span, rules) or Statement(span, is_harmless=True)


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
