"""Small pieces of grammar that the readers of DDL share."""

import re
from collections.abc import Iterable

from lineage.formats.sql.dialects import Name
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.schema.constraints import fold
from lineage.formats.sql.splitting.tokens import Token

_ANGLED_TYPES = ("ARRAY", "STRUCT", "MAP")
_LONGEST_NAME = 130
_ORDERING = re.compile(r"( \( \d+ \))?( COLLATE \S+)?( \w+_OPS)?( ASC| DESC)?( NULLS \w+)?")


def text_of(stream: Stream) -> str:
    """Return the words that are left, a space apart, without moving on."""
    return " ".join(stream.words[stream.position :])


def comma_items(stream: Stream) -> list[Stream]:
    """Cut what is left at its commas, but not at those of a type such as `MAP<int, text>`."""
    if "<" not in stream.words or stream.rules.name == "bigquery":
        return stream.items()
    items = []
    start = stream.position
    open_angles = 0
    while not stream.is_done:
        for before, word in zip(words := stream.until(",").words, words[1:], strict=False):
            if word == "<" and before in _ANGLED_TYPES:
                open_angles += 1
            elif word == ">" and open_angles:
                open_angles -= 1
        if not open_angles or stream.is_done:
            items.append(stream.window(start, stream.position))
            start = stream.position + 1
        if not stream.is_done:
            stream.expect(",")
    return items


def names_in_list(stream: Stream) -> tuple[Name, ...]:
    """Read `(a, b)`."""
    return tuple(item.name() for item in stream.bracketed().items())


def key_list(stream: Stream) -> tuple[tuple[str, ...], frozenset[str]]:
    """Read the keys of an index: those that are plain columns, and the words of the others."""
    columns = []
    words: set[str] = set()
    for item in stream.bracketed().items():
        rest = "".join(f" {word}" for word in item.words[1:])
        if item.at_name() and _ORDERING.fullmatch(rest):
            columns.append(fold(item.name()))
        else:
            words |= words_in(item.tokens)
    return tuple(columns), frozenset(words)


def words_in(tokens: Iterable[Token]) -> frozenset[str]:
    """Collect the names among some tokens, and the last name of each short string."""
    words = set()
    for token in tokens:
        if token.kind == "word" and not token.text.isdecimal():
            words.add(token.text.casefold())
        elif token.kind == "name":
            words.add(token.text[1:-1].casefold())
        elif token.kind == "string" and len(token.text) < _LONGEST_NAME:
            words.add(as_string_word(string_value(token).rpartition(".")[2].strip('"')))
    return frozenset(words)


def as_string_word(text: str) -> str:
    """Mark a string among a constraint's words, so that it is never taken for a column."""
    return f"'{text.casefold()}"


def string_value(token: Token) -> str:
    return token.text.lstrip("eE")[1:-1].replace("''", "'")


def accept_if_exists(stream: Stream) -> bool:
    return stream.accept("IF", "EXISTS") or stream.accept("IF", "NOT", "EXISTS")


def accept_drop_options(stream: Stream) -> bool:
    """Read the words that end a DROP, and tell whether they take its dependents along."""
    cascades = False
    while word := stream.accept_any(
        "CASCADE", "RESTRICT", "CONSTRAINTS", "PURGE", "INVALIDATE", "ONLINE", "SYNC", "FORCE"
    ):
        cascades |= word == "CASCADE"
    return cascades
