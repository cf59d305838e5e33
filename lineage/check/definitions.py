"""Compares the queries of views word by word, to tell whether they give the same rows."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from catalog import limits
from catalog.arrays import Ints
from lineage.check.stored import StoredCode
from lineage.formats.sql.dialects import DialectRules, Name
from lineage.formats.sql.routines.syntax.stream import Stream, UnreadableError
from lineage.formats.sql.schema.constraints import fold
from lineage.formats.sql.splitting.splitter import split
from lineage.formats.sql.splitting.tokens import Span, Token

Words = tuple[str, ...]

_VIEW = re.compile(
    r"\bview\s+(?:if\s+not\s+exists\s+)?(?:[^\s.]+\.){0,3}[\"`\[]?([^\s.(\"`\];]+)", re.IGNORECASE
)
# With one of these, the list of a SELECT has a say in its rows.
_LIST_DECIDES_ROWS = {"distinct", "union", "except", "intersect", "minus", "unnest", "explode"}
_AGGREGATES = {"count", "sum", "min", "max", "avg", "generate_series"}
_TYPE_WITH_LENGTH = re.compile(r"numeric|decimal|(var)?char|character|varying|bit|float|time\w*")
_CAST = re.compile(r"(?:\w+ \. )?\S+ : ?: ([\w ]+(?:\([\d ,]+\))?)|cast \( (?:\w+ \. )?\S+ (.+) \)")
_SMALL_NUMBER = re.compile(r"\A\d{1,9}\Z")
_STRING = re.compile(r"\A'.*", re.DOTALL)


@dataclass(frozen=True)
class Definition:
    items: tuple[Words, ...]  # of its SELECT list, without their aliases
    rest: Words

    @classmethod
    def of(cls, span: Span, rules: DialectRules) -> Self | None:
        """Read the statement that defines a view, or return None if it has no plain SELECT."""
        stream = Stream.of(span, rules)
        try:
            stream.until("AS")
            stream.expect("AS")
            query = stream.unwrapped()
            before = query.until("SELECT")
            query.expect("SELECT")
            items = query.until("FROM").items()
        except UnreadableError:
            return None
        rest = _words([*before.tokens, *query.rest().tokens])
        return cls(tuple(_words(_without_alias(item.tokens)) for item in items), rest)

    @property
    def rows(self) -> tuple[object, ...]:
        """All that decides which rows it has."""
        listed = {word for item in self.items for word in item}
        by_number = any(
            before in ("by", ",") and (word.isdecimal() or word == "all")
            for before, word in zip(self.rest, self.rest[1:], strict=False)
        )
        if by_number or _LIST_DECIDES_ROWS & {*listed, *self.rest}:
            return self.items, self.rest
        return bool(listed & _AGGREGATES) and "group" not in self.rest, self.rest

    def item(self, position: int, column_count: int) -> Words | None:
        """The text that gives a column, if the items of the list are the columns one by one."""
        is_listed = len(self.items) == column_count and not any(
            i[-1:] == ("*",) for i in self.items
        )
        return self.items[position] if is_listed else None

    def with_names(self, renames: dict[str, str]) -> "Definition":
        def renamed(words: Words) -> Words:
            return tuple(renames.get(word, word) for word in words)

        return Definition(tuple(map(renamed, self.items)), renamed(self.rest))


def are_typed_alike(old: Words | None, new: Words | None) -> bool:
    """Whether two items of a SELECT list differ at most in strings and small whole numbers."""
    if old is None or new is None:
        return False
    if any(map(_TYPE_WITH_LENGTH.fullmatch, old)):
        return old == new
    return _without_constants(old) == _without_constants(new)


def stated_type(item: Words, name: str) -> str:
    """The type that PostgreSQL gives a plain constant or cast, or "". `name` may be its alias."""
    text = " ".join(item).removesuffix(f" {name}")
    if cast := _CAST.fullmatch(text):
        return cast[1] or cast[2]
    if _SMALL_NUMBER.match(text):
        return "int"
    if text in ("true", "false"):
        return "boolean"
    return "text" if re.fullmatch(r"null|'[^']*'", text) else ""


def _without_constants(words: Words) -> list[str]:
    return [_STRING.sub("''", _SMALL_NUMBER.sub("0", word)) for word in words]


def _without_alias(tokens: list[Token]) -> list[Token]:
    return tokens[:-2] if len(tokens) > 2 and tokens[-2].word == "AS" else tokens


def _words(tokens: list[Token]) -> Words:
    words = []
    for token in tokens:
        if token.kind == "string":
            words.append(token.text)
        elif token.word not in ("AS", "INNER", "OUTER"):
            words.append((token.text[1:-1] if token.kind == "name" else token.text).casefold())
    return tuple(words)


class StoredDefinitions:
    """Finds the statements that define views in the stored scripts."""

    def __init__(self, stored: StoredCode, rules: DialectRules) -> None:
        self._stored = stored
        self._rules = rules
        self._starts: dict[int, dict[str, list[int]]] = {}

    def of_view(self, scripts: Ints, name: Name) -> Definition | None:
        """Return a view's definition, unless these scripts have none or several that differ."""
        found = set()
        for script in set(scripts.tolist()) - {0}:
            code = self._stored.code_of(script)
            for start in self._starts_in(script)[fold(name)]:
                text = code[start : start + limits.SQL_STATEMENT_CHARACTERS]
                for span in split(text.partition(";\n")[0], self._rules):
                    found.add(Definition.of(span, self._rules))
                    break
        found.discard(None)
        return found.pop() if len(found) == 1 else None

    def _starts_in(self, script: int) -> dict[str, list[int]]:
        if script not in self._starts:
            self._starts[script] = defaultdict(list)
            for match in _VIEW.finditer(self._stored.code_of(script)):
                self._starts[script][match[1].casefold()].append(match.start())
        return self._starts[script]
