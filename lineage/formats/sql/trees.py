"""One statement's syntax tree, or the reason why it has none."""

import logging
import re
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from catalog import limits
from catalog.errors import quoted
from lineage.formats.sql.dialects import Qualified, Rules
from lineage.formats.sql.splitter import Piece

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # what it warns of is reported by line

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
_NO_COLUMN = ("CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "KEY", "INDEX", "PERIOD")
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


def tree_of(piece: Piece, rules: Rules) -> Statement:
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
        start = start_of(piece)
        return Statement(
            piece, fault=cause if cause == too_deep() else f"{start} is not understood{cause}."
        )
    return Statement(piece, tree)


def start_of(piece: Piece) -> str:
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
        if tokens[start].word not in _NO_COLUMN:
            if start + 1 >= closed or "mark" in (tokens[start].kind, tokens[start + 1].kind):
                return ""
            size = re.match(
                r"\s*\(\s*\d+\s*(,\s*\d+\s*)?\)", piece.script[tokens[start + 2].start :][:30]
            )
            columns.append(
                f"{tokens[start].text} {tokens[start + 1].text}{size[0] if size else ''}"
            )
    return f"{piece.part(0, opened).text} ({', '.join(columns)})"
