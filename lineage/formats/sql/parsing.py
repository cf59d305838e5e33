"""From a script's text to syntax trees, and to a reason for each statement that has none."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from catalog import limits
from catalog.errors import quoted
from lineage.formats.sql.dialects import Name, Qualified, Rules
from lineage.formats.sql.splitting import Piece, Token, split
from lineage.formats.sql.unmarked import unmarked_starts

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # what it warns of is reported by line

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
# Clauses that sqlglot stumbles on, and that say nothing of lineage.
_TRIMMINGS = [
    (re.compile(pattern, re.I | re.S), instead)
    for pattern, instead in (
        (r"\s+WITH\s+((NO\s+)?DATA|((LOCAL|CASCADED)\s+)?CHECK\s+OPTION|READ\s+ONLY)\s*$", ""),
        (r"^(CREATE\b[^(]*?\bVIEW\s+[^\s(]+(?:\s*\([^)]*\))?)\s+WITH\s*\([^)]*\)", r"\1"),
        (
            r"^(CREATE(?:\s+OR\s+REPLACE)?)(?:\s+(?:(?:NO\s*)?FORCE|(?:NON)?EDITIONABLE|UNLOGGED))+",
            r"\1",
        ),
        (r"^CREATE\s+(?:ALGORITHM|DEFINER|SQL\s+SECURITY)\b.*?\bVIEW\b", "CREATE VIEW"),
        (r"(\bXMLTABLE\(|\bPATH )\(('[^']*')::text\)", r"\1\2"),
        (r"\s+USING\s+[<>](?=\s*(,|\)|$|NULLS|LIMIT))", ""),
        (
            r"^(CREATE(?:\s+OR\s+REPLACE)?)\s+RECURSIVE\s+VIEW\s+((?:\S+\.)?([^\s(.]+))\s*(\([^)]*\))\s*AS\b(.*)",
            "\\1 VIEW \\2 AS WITH RECURSIVE \\3 \\4 AS (\\5\n) SELECT * FROM \\3",
        ),
    )
]
_READ_FROM_WORDS = re.compile(
    r"ALTER (TABLE|VIEW|MATERIALIZED VIEW) .* SET SCHEMA \S+$|RENAME .* TO \S"
    r"|ALTER (SCHEMA|DATABASE) .* RENAME TO \S|ALTER TABLE \S+( \. \S+)* (DROP \(|MODIFY) \S+ \S"
    r"|(EXEC(UTE)? )?(SYS \. )?SP_RENAME\b"
)
_QUERY_WORDS = {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"}
_UNDERSTOOD = (
    exp.Query, exp.Create, exp.Alter, exp.Drop, exp.Insert, exp.Update, exp.Delete, exp.Merge,
    exp.Comment, exp.Use, exp.Copy, exp.MultitableInserts, exp.Values,
)  # fmt: skip


@dataclass(frozen=True)
class Statement:
    piece: Piece
    tree: exp.Expr | None = None
    fault: str = ""  # why it is not understood, or not wholly
    search_path: tuple[Qualified, ...] = ()  # as the script has set it by then
    is_in_routine: bool = False  # a stored one, which runs some other time
    has_variables: bool = False


def statements_of(script: str, rules: Rules) -> list[Statement]:
    statements: list[Statement] = []
    path: tuple[Qualified, ...] = ()
    for piece in split(script, rules):
        if (chosen := _search_path(piece, rules, path)) is not None:
            path = chosen
        else:
            found = _parsed(piece, rules)
            statements += [replace(s, search_path=s.search_path or path) for s in found]
    return statements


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


def _search_path(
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
        yield _tree_of(piece, rules)


def _is_beside_the_point(piece: Piece) -> bool:
    if not _BESIDE_THE_POINT.match(piece.opening):
        return False
    top = [token.word for token in piece.tokens if not token.depth]
    takes_more_along = top[0] == "DROP" and top[-1] == "CASCADE" and top[1] != "INDEX"
    return not (takes_more_along or (top[:2] == ["ALTER", "TABLE"] and "," in top))


def _tree_of(piece: Piece, rules: Rules) -> Statement:
    piece = _without_rows(piece)
    if len(piece.text) > limits.SQL_STATEMENT_CHARACTERS:
        most = f"{limits.SQL_STATEMENT_CHARACTERS:,} characters"
        return Statement(piece, fault=f"This statement is over the limit of {most}.")
    if max(token.depth for token in piece.tokens) > limits.SQL_NESTING:
        return Statement(piece, fault=too_deep())
    if _READ_FROM_WORDS.match(piece.opening) and (
        rules.name == "oracle" or " MODIFY " not in piece.opening
    ):
        return Statement(piece)
    text = piece.text
    for pattern, instead in _TRIMMINGS:
        text = pattern.sub(instead, text)
    tree, cause = _parse(text, rules)
    if tree is None and (shorter := _without_storage(piece)):
        tree = _parse(shorter, rules)[0]
    if tree is None:
        start = _start_of(piece)
        return Statement(
            piece, fault=cause if cause == too_deep() else f"{start} is not understood{cause}."
        )
    return Statement(piece, tree)


def _start_of(piece: Piece) -> str:
    return quoted(" ".join(piece.text[:200].split()), 60)


def too_deep() -> str:
    return f"This statement is nested too deeply. The limit is {limits.SQL_NESTING} levels."


def _parse(text: str, rules: Rules) -> tuple[exp.Expr | None, str]:
    try:
        tree = sqlglot.parse_one(text, dialect=rules.dialect)
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else ""
        return None, f", near {quoted(near, 40)}" if near else ""
    except RecursionError:
        return None, too_deep()
    except (SqlglotError, AttributeError, IndexError, KeyError, TypeError, ValueError):
        return None, ""  # odd input makes sqlglot fail in many ways
    return (tree, "") if isinstance(tree, _UNDERSTOOD) else (None, "")


def _without_rows(piece: Piece) -> Piece:
    """A dump's INSERT may hold a million rows. One is enough, unless a row holds a query."""
    tokens = piece.tokens
    if tokens[0].word != "INSERT" or len(tokens) < 1000 or tokens[-1].text != ")":
        return piece
    top = [place for place, token in enumerate(tokens) if token.depth == 0]
    values = next((place for place in top if tokens[place].word == "VALUES"), None)
    if values is None or any(token.word == "SELECT" for token in tokens):
        return piece
    ends = [place for place in top if place > values and tokens[place].text == ")"]
    return piece.part(0, ends[0] + 1)


def _without_storage(piece: Piece) -> str:
    """A table's columns by name and type alone, for dumps with options that sqlglot lacks."""
    tokens = piece.tokens
    opened = next((place for place, token in enumerate(tokens) if token.text == "("), None)
    is_plain = re.match(r"CREATE( \w+){0,3} TABLE\b", piece.opening) and not any(
        t.word == "SELECT" for t in tokens
    )
    closed = next((p for p, t in enumerate(tokens) if t.text == ")" and t.depth == 0), None)
    if not is_plain or opened is None or closed is None or closed < opened + 3:
        return ""
    starts = [
        opened + 1,
        *(p + 1 for p in range(opened, closed) if (tokens[p].text, tokens[p].depth) == (",", 1)),
    ]
    columns = []
    for start in starts:
        if tokens[start].word not in (
            "CONSTRAINT",
            "PRIMARY",
            "FOREIGN",
            "UNIQUE",
            "CHECK",
            "KEY",
            "INDEX",
            "PERIOD",
        ):
            if start + 1 >= closed or "mark" in (tokens[start].kind, tokens[start + 1].kind):
                return ""
            size = re.match(
                r"\s*\(\s*\d+\s*(,\s*\d+\s*)?\)", piece.script[tokens[start + 2].start :][:30]
            )
            columns.append(
                f"{tokens[start].text} {tokens[start + 1].text}{size[0] if size else ''}"
            )
    return f"{piece.part(0, opened).text} ({', '.join(columns)})"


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
        fault = f"{_start_of(piece)} is procedural code. Only its plain statements were read."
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
