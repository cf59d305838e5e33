"""The statements of a script that bear on lineage, also those inside routines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sqlglot import exp

from lineage.formats.sql.dialects import Qualified, Rules
from lineage.formats.sql.search_path import name_at, search_path_after
from lineage.formats.sql.splitter import Piece, Token, split
from lineage.formats.sql.trees import Statement, start_of, tree_of
from lineage.formats.sql.unmarked import unmarked_starts

_NO_DATA = (
    "INDEX|SEQUENCE|ROLE|USER|EXTENSION|TYPE|DOMAIN|POLICY|AGGREGATE|STATISTICS|TABLESPACE|LANGUAGE"
    "|OPERATOR|CAST|COLLATION|PUBLICATION|SERVER|WAREHOUSE|STAGE|FILE FORMAT|TEXT SEARCH|LOGIN"
)
# Statements that neither define nor move a column.
_BESIDE_THE_POINT = re.compile(
    r"(GRANT|REVOKE|DENY|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|START TRANSACTION|ANALY[SZ]E|VACUUM"
    r"|CLUSTER|REINDEX|REFRESH|LOCK|UNLOCK|RESET|SHOW|DESCRIBE|EXPLAIN|PRINT|CHECKPOINT|OPTIMIZE"
    r"|MSCK|EXIT|UNCACHE|PRAGMA|DISCARD|TRUNCATE|UPDATE STATISTICS)\b"
    r"|(BEGIN|END)( (TRANSACTION|TRAN|WORK)\b.*)?$|SET (?!@)"
    r"|SELECT PG_CATALOG \. SET(VAL|_CONFIG)\b"
    r"|ALTER (SESSION|SYSTEM|DEFAULT PRIVILEGES)\b|CREATE( OR REPLACE)? DATABASE\b"
    rf"|(CREATE|ALTER|DROP)( (OR REPLACE|UNIQUE|(NON)?CLUSTERED|BITMAP|FULLTEXT))*"
    rf" ({_NO_DATA})\b(?! BODY)"
    r"|COMMENT ON (?!TABLE|COLUMN|VIEW|MATERIALIZED)|DROP (TRIGGER|RULE)\b"
    r"|ALTER [^,]* OWNER TO [^,]*$"
    r"|ALTER TABLE( IF EXISTS)?( ONLY)? \S+( \. \S+)*( WITH (NO)?CHECK| ALTER( COLUMN)? \S+)?"
    r" (ENABLE|DISABLE|FORCE|ATTACH PARTITION|CLUSTER ON|REPLICA IDENTITY|(NO)?CHECK CONSTRAINT"
    r"|VALIDATE CONSTRAINT|ADD GENERATED|SET STATISTICS|SET STORAGE|SET TBLPROPERTIES)\b"
)
_QUERY_WORDS = {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"}


def statements_of(script: str, rules: Rules) -> list[Statement]:
    statements: list[Statement] = []
    path: tuple[Qualified, ...] = ()
    for piece in split(script, rules):
        if (chosen := search_path_after(piece, rules, path)) is not None:
            path = chosen
        else:
            found = _parsed(piece, rules)
            statements += [replace(s, search_path=s.search_path or path) for s in found]
    return statements


def _parsed(piece: Piece, rules: Rules) -> Iterator[Statement]:
    if rules.name == "tsql" and not piece.is_routine and (cuts := unmarked_starts(piece)):
        for part in piece.cut_before(cuts):
            yield from _parsed(part, rules)
    elif _is_beside_the_point(piece):
        return
    elif piece.opening.startswith("CREATE SCHEMA"):
        yield from _schema_elements(piece, rules)
    elif piece.is_routine or re.match(r"(DO|DECLARE|BEGIN|IF|WHILE|SET)\b", piece.opening):
        yield from _routine(piece, rules)
    else:
        yield tree_of(piece, rules)


def _is_beside_the_point(piece: Piece) -> bool:
    if not _BESIDE_THE_POINT.match(piece.opening):
        return False
    top = [token.word for token in piece.tokens if not token.depth]
    takes_more_along = top[0] == "DROP" and top[-1] == "CASCADE" and top[1] != "INDEX"
    return not (takes_more_along or (top[:2] == ["ALTER", "TABLE"] and "," in top))


def _schema_elements(piece: Piece, rules: Rules) -> Iterator[Statement]:
    """CREATE SCHEMA s CREATE TABLE … CREATE VIEW …: the elements belong to s."""
    words = [token.word for token in piece.tokens]
    cuts = [place for place, word in enumerate(words) if place and word in ("CREATE", "GRANT")]
    at = 5 if words[2:3] == ["IF"] else 3 if words[2:3] == ["AUTHORIZATION"] else 2
    path = (name_at(piece.tokens, at, rules), (rules.stored(rules.default_schema),))
    for element in piece.cut_before(cuts)[1:]:
        yield from (replace(found, search_path=path) for found in _parsed(element, rules))


def _routine(piece: Piece, rules: Rules) -> Iterator[Statement]:
    """Its plain statements are read. Variables, cursors and SQL in strings cannot be followed."""
    found, is_whole = [], True
    # A stored routine's DROP or ALTER says nothing of how tables stand now.
    first_words = _QUERY_WORDS | ({"CREATE"} if piece.is_routine else {"CREATE", "ALTER", "DROP"})
    for part in _body_of(piece, rules):
        words = [token.word for token in part.tokens]
        starts = (
            p
            for p, word in enumerate(words)
            if word in first_words
            and _starts_query(words, p)
            and not part.part(p, p + 9).is_routine
        )
        is_whole &= not {"EXECUTE", "EXEC", "CURSOR", "LOOP"} & set(words)
        if (start := next(starts, None)) is not None:
            depth = part.tokens[start].depth
            stop = next(
                (p for p in range(start, len(words)) if part.tokens[p].depth < depth), len(words)
            )
            stop -= words[stop - 1] == "END" and words.count("END") > words.count("CASE")
            found += [
                replace(s, is_in_routine=piece.is_routine, has_variables=True)
                for s in _parsed(part.part(start, stop), rules)
            ]
            is_whole &= not first_words & set(words[stop:])
    is_trigger = "TRIGGER" in piece.opening.split()
    if is_trigger and "EXECUTE" in (token.word for token in piece.tokens[-12:]):
        return  # it only names a function
    yield from found
    if not is_whole or is_trigger or any(_uses_variables(statement) for statement in found):
        fault = f"{start_of(piece)} is procedural code. Only its plain statements were read."
        yield Statement(piece.part(0, 1), fault=fault, is_in_routine=piece.is_routine)


def _starts_query(words: list[str], place: int) -> bool:
    before, after = words[place - 1] if place else "", words[place + 1 : place + 4]
    if words[place] == "WITH":
        return "AS" in after or "(" in after[1:2]
    return before not in ("BEFORE", "AFTER", "OF", "OR", "FOR", "ON", ",")


def _uses_variables(statement: Statement) -> bool:
    return isinstance(statement.tree, exp.Select) and (
        bool(statement.tree.args.get("into")) or statement.piece.tokens[1].text.startswith("@")
    )


def _body_of(piece: Piece, rules: Rules) -> Iterator[Piece]:
    tokens = piece.tokens
    for before, token in pairwise(tokens):
        is_dollars = token.text.startswith("$")
        if token.kind == "string" and (is_dollars or before.word == "AS"):
            mark = token.text.index("$", 1) + 1 if is_dollars else 1
            body = token.text[mark:-mark] if is_dollars else token.text[1:-1].replace("''", "'")
            yield from split(
                body, rules, piece.line + piece.script.count("\n", tokens[0].start, token.start)
            )
            return
    start = 0
    for place, token in enumerate([*tokens, Token(";", "mark", 0, 0)]):
        if token.text == ";":
            if place > start:
                yield piece.part(start, place)
            start = place + 1
