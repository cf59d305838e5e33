"""Cutting a script into statements, so that one bad statement spoils no other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from lineage.formats.sql.dialects import Rules

_CLIENT_LINES = {
    "": r"\\[a-z!?][^\n]*",
    "tsql": r"GO(?:[ \t]+\d+)?[ \t;]*(?:--[^\n]*)?$|:(?:setvar|on|r)\b[^\n]*",
    "oracle": r"/[ \t]*$|(?:PROMPT|REM|SPOOL|WHENEVER"
    r"|SET[ \t]+(?:DEFINE|ECHO|SERVEROUTPUT|FEEDBACK))\b[^\n]*",
    "mysql": r"DELIMITER[ \t]+\S+[ \t]*$",
}
_BACKSLASH_ESCAPES = {"mysql", "bigquery", "spark", "databricks", "hive", "snowflake", "clickhouse"}
_COPIED_ROWS_END = re.compile(r"^\\\.$|\Z", re.M)
_ROUTINE = re.compile(
    r"(CREATE|ALTER)( (OR REPLACE|OR ALTER|(NON)?EDITIONABLE|TEMP|TEMPORARY"
    r"|SECURE|CONSTRAINT|DEFINER = .*?))*"
    r" (PROC|PROCEDURE|FUNCTION|TRIGGER|PACKAGE|TYPE BODY|TASK|RULE)\b"
)


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    kind: str  # word, name (quoted), string or mark
    start: int
    depth: int  # of parentheses

    @property
    def word(self) -> str:
        return self.text.upper() if self.kind in ("word", "mark") else "?"


@dataclass(frozen=True)
class Piece:
    """One statement's text."""

    script: str
    tokens: list[Token]
    line: int

    @cached_property
    def text(self) -> str:
        return self.script[self.tokens[0].start : self.tokens[-1].start + len(self.tokens[-1].text)]

    @cached_property
    def opening(self) -> str:
        """Its first words, in capitals, with `?` for what is quoted."""
        return " ".join(token.word for token in self.tokens[:40])

    @property
    def is_routine(self) -> bool:
        return bool(_ROUTINE.match(self.opening))

    def part(self, start: int, stop: int | None = None) -> "Piece":
        tokens = self.tokens[start:stop]
        line = self.line + self.script.count("\n", self.tokens[0].start, tokens[0].start)
        return Piece(self.script, tokens, line)

    def cut_before(self, places: list[int]) -> list["Piece"]:
        bounds = sorted({0, *places})
        return [self.part(a, b) for a, b in zip(bounds, [*bounds[1:], None], strict=True)]


@cache
def _lexer(dialect: str, delimiter: str) -> re.Pattern[str]:
    escapes = dialect in _BACKSLASH_ESCAPES
    strings = [
        r"'{3}.*?'{3}|\"{3}.*?\"{3}" if dialect == "bigquery" else "",
        r"[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|!.*?!)'" if dialect == "oracle" else "",
        r"[eE]'(?:[^'\\]|\\.|'')*+'",
        r"'(?:[^'\\]|\\.|'')*+'" if escapes else r"'(?:[^']|'')*+'",
        ""
        if dialect in ("mysql", "oracle", "tsql")
        else r"\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$",
    ]
    names = r'"(?:[^"\n]|"")*+"|`[^`\n]*`' + (r"|\[[^\]\n]*\]" if dialect == "tsql" else "")
    # A MySQL dump keeps its views in comments of the form /*!50001 … */, which MySQL runs.
    blank = r"/\*!\d*|\*/|" * (dialect == "mysql") + r"\#[^\n]*|" * (
        dialect in ("mysql", "bigquery")
    )
    letters = r"[\w@\#]" if dialect == "mysql" else r"[\w@\#$]"
    return re.compile(
        rf"(?P<client>^[ \t]*(?:{_CLIENT_LINES.get(dialect, _CLIENT_LINES[''])}))"
        rf"|(?P<end>{re.escape(delimiter)})"
        rf"|(?P<blank>\n|[^\S\n]+|--[^\n]*|{blank}/\*.*?(?:\*/|\Z))"
        rf"|(?P<string>{'|'.join(filter(None, strings))})|(?P<name>{names})"
        rf"|(?P<word>{letters}+)|(?P<mark>.)",
        re.S | re.M | re.I,
    )


def split(script: str, rules: Rules, first_line: int = 1) -> Iterator[Piece]:
    if rules.name == "mysql":
        script = re.sub(r"/\*!\d*(.*?)\*/", r" \1 ", script, flags=re.S)
    tokens: list[Token] = []
    delimiter, position, depth, line, counted = ";", 0, 0, first_line, 0
    while position <= len(script):
        found = _lexer(rules.name, delimiter).match(script, position)
        kind, text = (found.lastgroup or "", found[0]) if found else ("client", " ")
        start, position = position, position + len(text)
        if kind == "blank":
            continue
        if kind == "client" and text.split()[:1] in (["DELIMITER"], ["delimiter"]):
            delimiter = text.split()[1]
        if kind not in ("client", "end") or (kind == "end" and _runs_on(tokens, rules)):
            depth -= text == ")"
            tokens.append(Token(text, "mark" if kind == "end" else kind, start, depth))
            depth += text == "("
        elif tokens:
            line += script.count("\n", counted, tokens[0].start)
            piece, counted, tokens, depth = Piece(script, tokens, line), tokens[0].start, [], 0
            yield piece
            if [token.word for token in piece.tokens[-2:]] == ["FROM", "STDIN"]:
                position = next(_COPIED_ROWS_END.finditer(script, position)).end()


def _runs_on(tokens: list[Token], rules: Rules) -> bool:
    """These dialects' routines hold semicolons, and end at a line of `GO` or `/`."""
    if not tokens or rules.name not in ("tsql", "oracle"):
        return False
    is_block = rules.name == "oracle" and tokens[0].word in ("DECLARE", "BEGIN")
    return is_block or Piece("", tokens[:8], 0).is_routine
