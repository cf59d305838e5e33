"""Makes spans of text that is not in the script as it stands: strings, and edited statements."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.routines.syntax.stream import Stream, UnreadableError
from lineage.formats.sql.splitting.tokens import Span, tokenize

_OPENING = re.compile(r"""([A-Za-z]{0,2})(\$[^$]*\$|'{3}|"{3}|['"])""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Edit(NamedTuple):
    """Replaces the tokens from `start` up to `stop`. If there are none, it inserts."""

    start: int
    stop: int
    text: str = ""


def span_of(text: str, rules: DialectRules, first_line: int) -> Span | None:
    """Return all the tokens of a text, or None if it has none."""
    tokens = tokenize(text, rules)
    if not tokens:
        return None
    return Span(text, tokens, first_line + text.count("\n", 0, tokens[0].start))


def edited(stream: Stream, edits: Iterable[Edit]) -> Span:
    """Apply edits, given in order, to all of a stream. Each token that stays keeps its line."""
    whole = stream.span()
    offsets = [token.start - whole.tokens[0].start for token in whole.tokens]
    offsets.append(len(whole.text))
    pieces = []
    offset = 0
    for edit in edits:
        newlines = "\n" * whole.text.count("\n", offsets[edit.start], offsets[edit.stop])
        pieces += [whole.text[offset : offsets[edit.start]], f" {edit.text} {newlines}"]
        offset = offsets[edit.stop]
    pieces.append(whole.text[offset:])
    span = span_of("".join(pieces), stream.rules, whole.line)
    if span is None:
        raise UnreadableError("A statement is missing.")
    return span


def wrapped(stream: Stream, before: str, after: str = "") -> Span:
    end = len(stream.tokens)
    return edited(stream, [Edit(0, 0, before), Edit(end, end, after)])


def unknown_condition(stream: Stream) -> Span:
    """Make a condition that reads no column, on the line of the token that was read last."""
    last = stream.window(stream.position - 1, stream.position)
    return edited(last, [Edit(0, 1, "NULL")])


def string_content(stream: Stream) -> Span | None:
    """Move past a string that holds code, and return the code."""
    stream.accept("N")
    if not stream.at_kind("string"):
        raise stream.unexpected("A string")
    line = stream.lines[stream.position]
    return span_of(unquoted(stream.advance().text, stream.rules), stream.rules, line)


def unquoted(text: str, rules: DialectRules) -> str:
    """Return what the token of a string stands for."""
    opening = _OPENING.match(text)
    if opening is None:
        return text
    prefix, quote = opening.groups()
    if len(quote) == 3 and quote[0] != "$" and rules.name != "bigquery":
        quote = quote[0]
    content = text[len(prefix) + len(quote) :].removesuffix(quote)
    if quote.startswith("$") or prefix.upper() == "R":
        return content
    if prefix.upper().endswith("Q"):
        return content[1:-1]
    if prefix.upper() == "E" or "\\" in rules.dialect.tokenizer_class.STRING_ESCAPES:
        return re.sub(rf"\\(.)|{quote[0]}({quote[0]})", _unescaped, content, flags=re.S)
    return content.replace(quote * 2, quote)


def _unescaped(escape: re.Match[str]) -> str:
    character = escape[1] or escape[2]
    return _ESCAPES.get(character, character)
