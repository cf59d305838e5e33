"""Names read from bare words, and the statements that say where names are looked for."""

import re

from lineage.formats.sql.dialects import Name, Qualified, Rules
from lineage.formats.sql.splitter import Piece, Token


def name_at(tokens: list[Token], start: int, rules: Rules) -> Qualified:
    """The dotted name that starts there."""
    parts: list[Name] = []
    for place in range(start, len(tokens), 2):
        token = tokens[place]
        if token.kind == "mark":
            break
        if token.kind == "word":
            parts.append(rules.spelled(token.text))
        else:
            inner = token.text[1:-1].split(".") if rules.name == "bigquery" else [token.text[1:-1]]
            parts += [rules.spelled(text, is_quoted=True) for text in inner if text]
        if [after.text for after in tokens[place + 1 : place + 2]] != ["."]:
            break
    return tuple(parts)


def search_path_after(
    piece: Piece, rules: Rules, before: tuple[Qualified, ...]
) -> tuple[Qualified, ...] | None:
    found = re.match(
        r"SET( SESSION| LOCAL)? (SEARCH_PATH (TO|=)|SCHEMA)|ALTER SESSION SET CURRENT_SCHEMA ="
        r"|USE( SCHEMA| DATABASE| CATALOG| ROLE| WAREHOUSE)?(?= )",
        piece.opening,
    )
    if not found:
        return None
    start, tokens, said = len(found[0].split()), piece.tokens, found[0]
    if said.endswith(("ROLE", "WAREHOUSE")):
        return before
    starts = [start, *(place + 1 for place, token in enumerate(tokens) if token.text == ",")]
    names = [
        name for at in starts if (name := name_at(tokens, at, rules)) and name[0].text != "$user"
    ]
    has_databases = rules.name in ("tsql", "snowflake")
    if names and has_databases and said in ("USE", "USE DATABASE") and len(names[0]) == 1:
        return ((*names[0], rules.stored(rules.default_schema)),)
    database = before[0][:-1] if before else ()
    return tuple(name if len(name) > 1 else (*database, *name) for name in names)
