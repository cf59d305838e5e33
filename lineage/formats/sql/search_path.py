"""Statements such as USE and SET search_path, which say where bare names are looked up."""

import re

from lineage.formats.sql.dialects import DialectRules, SearchPath
from lineage.formats.sql.splitter import Span, name_at

_COMMAND = re.compile(
    r"SET( SESSION| LOCAL)? (SEARCH_PATH (TO|=)|SCHEMA)|ALTER SESSION SET CURRENT_SCHEMA ="
    r"|USE( SCHEMA| DATABASE| CATALOG| ROLE| WAREHOUSE)?(?= )"
)


def search_path_after(span: Span, rules: DialectRules, before: SearchPath) -> SearchPath | None:
    """Return the search path that a statement sets, or None if it is another kind of statement."""
    found = _COMMAND.match(span.opening)
    if not found:
        return None
    command = found[0]
    if command.endswith(("ROLE", "WAREHOUSE")):
        return before

    starts = [len(command.split())]
    starts += [position + 1 for position, token in enumerate(span.tokens) if token.text == ","]
    listed = (name_at(span.tokens, start, rules) for start in starts)
    names = [name for name in listed if name and name[0].text != "$user"]

    chooses_database = rules.name in ("tsql", "snowflake") and command in ("USE", "USE DATABASE")
    if chooses_database and names and len(names[0]) == 1:
        return ((*names[0], rules.stored_name(rules.default_schema)),)
    database = before[0][:-1] if before else ()
    return tuple(name if len(name) > 1 else (*database, *name) for name in names)
