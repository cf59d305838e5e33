"""Cuts a script into statements, so that one bad statement spoils no other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName

# Lines that are meant for a client such as psql or sqlcmd. Each ends the statement before it.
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
    kind: str  # word, name (which is quoted), string or symbol
    start: int  # its offset in the script
    depth: int  # how many parentheses are open around it

    @property
    def word(self) -> str:
        """Its text in capitals, or `?` if it is quoted, so that it is never taken for a keyword."""
        return self.text.upper() if self.kind in ("word", "symbol") else "?"


@dataclass(frozen=True)
class Span:
    """A run of a script's tokens, usually one statement."""

    script: str
    tokens: list[Token]
    line: int

    @cached_property
    def text(self) -> str:
        last = self.tokens[-1]
        return self.script[self.tokens[0].start : last.start + len(last.text)]

    @cached_property
    def text_without_comments(self) -> str:
        pieces = [self.tokens[0].text]
        for before, token in pairwise(self.tokens):
            between = self.script[before.start + len(before.text) : token.start]
            pieces += [" " if between.strip() else between, token.text]
        return "".join(pieces)

    @cached_property
    def opening(self) -> str:
        """Its first words, in capitals and a space apart, with `?` for what is quoted."""
        return " ".join(token.word for token in self.tokens[:40])

    @property
    def is_routine(self) -> bool:
        """Whether it defines a procedure, function, trigger or the like."""
        return bool(_ROUTINE.match(self.opening))

    def words(self) -> list[str]:
        return [token.word for token in self.tokens]

    def line_of(self, token: Token) -> int:
        return self.line + self.script.count("\n", self.tokens[0].start, token.start)

    def part(self, start: int, stop: int | None = None) -> "Span":
        tokens = self.tokens[start:stop]
        return Span(self.script, tokens, self.line_of(tokens[0]))

    def cut_before(self, positions: list[int]) -> list["Span"]:
        starts = sorted({0, *positions})
        return [self.part(start, stop) for start, stop in pairwise([*starts, len(self.tokens)])]


def split(script: str, rules: DialectRules, first_line: int = 1) -> Iterator[Span]:
    """Yield a script's statements, without comments, client commands or the rows after a COPY."""
    if rules.name == "mysql":
        # A MySQL dump keeps its views in comments of the form /*!50001 … */, which MySQL runs.
        script = re.sub(r"/\*!\d*(.*?)\*/", r" \1 ", script, flags=re.S)
    tokens: list[Token] = []
    delimiter = ";"
    offset = 0
    depth = 0
    line = first_line
    line_offset = 0  # newlines are counted up to here
    while offset <= len(script):
        if found := _lexer(rules.name, delimiter).match(script, offset):
            kind = found.lastgroup or ""
            text = found[0]
        else:  # the end of the script ends its last statement
            kind = "client"
            text = " "
        start = offset
        offset += len(text)
        if kind == "blank":
            continue
        if kind == "client" and text.split()[:1] in (["DELIMITER"], ["delimiter"]):
            delimiter = text.split()[1]
        if kind == "end" and _is_inside_block(tokens, rules):
            kind = "symbol"

        if kind not in ("client", "end"):
            if text == ")":
                depth -= 1
            tokens.append(Token(text, kind, start, depth))
            if text == "(":
                depth += 1
        elif tokens:
            line += script.count("\n", line_offset, tokens[0].start)
            line_offset = tokens[0].start
            yield Span(script, tokens, line)
            if [token.word for token in tokens[-2:]] == ["FROM", "STDIN"]:
                offset = next(_COPIED_ROWS_END.finditer(script, offset)).end()
            tokens = []
            depth = 0


def tokenize(text: str, rules: DialectRules) -> list[Token]:
    """Return all the tokens of some SQL that holds no client's commands, with its semicolons."""
    tokens = []
    depth = 0
    for found in _lexer(rules.name, ";").finditer(text):
        kind = "symbol" if found.lastgroup == "end" else found.lastgroup or ""
        if kind != "blank":
            depth -= found[0] == ")"
            tokens.append(Token(found[0], kind, found.start(), depth))
            depth += found[0] == "("
    return tokens


def _is_inside_block(tokens: list[Token], rules: DialectRules) -> bool:
    """Whether these tokens start a T-SQL or Oracle block, which runs to a line of `GO` or `/`."""
    if not tokens or rules.name not in ("tsql", "oracle"):
        return False
    is_anonymous_block = rules.name == "oracle" and tokens[0].word in ("DECLARE", "BEGIN")
    return is_anonymous_block or Span("", tokens[:8], 0).is_routine


@cache
def _lexer(dialect: str, delimiter: str) -> re.Pattern[str]:
    """Build the pattern that matches one token. The name of the group that matches is its kind."""
    client_line = _CLIENT_LINES.get(dialect, _CLIENT_LINES[""])
    letter = r"[\w@\#]" if dialect == "mysql" else r"[\w@\#$]"
    kinds = {
        "client": [rf"^[ \t]*(?:{client_line})"],
        "end": [re.escape(delimiter)],
        "blank": _blank_patterns(dialect),
        "string": _string_patterns(dialect),
        "name": _quoted_name_patterns(dialect),
        "word": [f"{letter}+"],
        "symbol": ["."],
    }
    groups = (f"(?P<{kind}>{'|'.join(patterns)})" for kind, patterns in kinds.items())
    return re.compile("|".join(groups), re.S | re.M | re.I)


def _blank_patterns(dialect: str) -> list[str]:
    """White space and comments."""
    patterns = [r"\n", r"[^\S\n]+", r"--[^\n]*"]
    if dialect == "mysql":
        patterns += [r"/\*!\d*", r"\*/"]
    if dialect in ("mysql", "bigquery"):
        patterns.append(r"\#[^\n]*")
    return [*patterns, r"/\*.*?(?:\*/|\Z)"]


def _string_patterns(dialect: str) -> list[str]:
    patterns = []
    if dialect == "bigquery":
        patterns.append(r"'{3}.*?'{3}|\"{3}.*?\"{3}")
    if dialect == "oracle":
        patterns.append(r"[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|!.*?!)'")
    with_escapes = r"'(?:[^'\\]|\\.|'')*+'"
    patterns.append(f"[eE]{with_escapes}")
    patterns.append(with_escapes if dialect in _BACKSLASH_ESCAPES else r"'(?:[^']|'')*+'")
    if dialect not in ("mysql", "oracle", "tsql"):
        patterns.append(r"\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$")
    return patterns


def _quoted_name_patterns(dialect: str) -> list[str]:
    patterns = [r'"(?:[^"\n]|"")*+"', r"`[^`\n]*`"]
    if dialect == "tsql":
        patterns.append(r"\[[^\]\n]*\]")
    return patterns


def name_at(tokens: list[Token], start: int, rules: DialectRules) -> QualifiedName:
    """Read the dotted name that starts at a token. It is empty if no name starts there."""
    parts: list[Name] = []
    for position in range(start, len(tokens), 2):
        token = tokens[position]
        if token.kind == "symbol":
            break
        if token.kind == "word":
            parts.append(rules.sql_name(token.text))
        else:
            unquoted = token.text[1:-1]
            texts = unquoted.split(".") if rules.name == "bigquery" else [unquoted]
            parts += [rules.sql_name(text, is_quoted=True) for text in texts if text]
        if position + 1 == len(tokens) or tokens[position + 1].text != ".":
            break
    return tuple(parts)
