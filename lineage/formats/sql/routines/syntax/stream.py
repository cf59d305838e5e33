"""A position in a run of tokens, and the ways to move it on."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from catalog import limits
from catalog.errors import quoted
from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName
from lineage.formats.sql.splitting.tokens import Span, Token, name_at

TOO_DEEP = f"This code is nested too deeply. The limit is {limits.SQL_NESTING} levels."
_CLOSERS = {"(": ")", "[": "]", "CASE": "END"}
_ANGLED_TYPES = ("ARRAY", "STRUCT", "TABLE", "RANGE")
_LONGEST_PHRASE = 16


class UnreadableError(Exception):
    """The tokens do not fit the grammar. The message is for the user."""


@dataclass
class Stream:
    rules: DialectRules
    script: str
    tokens: list[Token]
    words: list[str]  # each token's `word`
    lines: list[int]  # each token's line
    position: int = 0

    @staticmethod
    def of(span: Span, rules: DialectRules) -> "Stream":
        lines = []
        line = span.line
        offset = span.tokens[0].start
        for token in span.tokens:
            line += span.script.count("\n", offset, token.start)
            offset = token.start
            lines.append(line)
        return Stream(rules, span.script, span.tokens, span.words(), lines)

    @property
    def is_done(self) -> bool:
        return self.position >= len(self.words)

    def peek(self, ahead: int = 0) -> str:
        """Return a word near the position, or "" beyond either end."""
        position = self.position + ahead
        return self.words[position] if 0 <= position < len(self.words) else ""

    def at(self, *words: str) -> bool:
        """Whether these words come next, in this order."""
        return tuple(self.words[self.position : self.position + len(words)]) == words

    def at_kind(self, kind: str) -> bool:
        return not self.is_done and self.tokens[self.position].kind == kind

    def at_name(self) -> bool:
        return self.at_kind("name") or (self.at_kind("word") and not self.peek().isdigit())

    def advance(self) -> Token:
        if self.is_done:
            raise self.unexpected()
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, *words: str) -> bool:
        """Move past these words if they all come next."""
        is_there = self.at(*words)
        if is_there:
            self.position += len(words)
        return is_there

    def accept_any(self, *words: str) -> str:
        """Move past one of these words and return it, or return ""."""
        return self.advance().word if self.peek() in words else ""

    def accept_phrase(self, pattern: re.Pattern[str]) -> bool:
        """Move past the words that a pattern made by `phrase` matches, if they come next."""
        ahead = self.words[self.position : self.position + _LONGEST_PHRASE]
        found = pattern.match(" ".join(ahead))
        if found:
            self.position += found[0].count(" ") + 1
        return bool(found)

    def expect(self, *words: str) -> None:
        if not self.accept(*words):
            raise self.unexpected(" ".join(words))

    def expect_end(self) -> None:
        if not self.is_done:
            raise self.unexpected()

    def unexpected(self, wanted: str = "") -> UnreadableError:
        if self.is_done:
            return UnreadableError(f"{wanted or 'Something'} is missing.")
        found = quoted(self.tokens[self.position].text, 40)
        if wanted:
            return UnreadableError(f"{wanted} was expected, not {found}.")
        return UnreadableError(f"{found} is not understood here.")

    def name(self) -> Name:
        return self._name_parts()[-1]

    def qualified_name(self) -> QualifiedName:
        parts = list(self._name_parts())
        while self.at("."):
            if self.at(".", ".") and self.rules.name not in ("tsql", "snowflake"):
                break
            self.advance()
            if self.at("."):  # `db..name` leaves out the default schema
                parts.append(self.rules.sql_name(self.rules.default_schema))
            else:
                parts += self._name_parts()
        return tuple(parts)

    def _name_parts(self) -> QualifiedName:
        """Read one token, which in BigQuery may be a whole dotted name."""
        parts = name_at([self.tokens[self.position]], 0, self.rules) if self.at_name() else ()
        if not parts or (self.at("SELECT") and self.peek(-1) != "."):
            raise self.unexpected("A name")
        self.position += 1
        return parts

    def find(self, stops: Collection[str]) -> int:
        """Return where the next of these words is, outside brackets and CASE … END.

        Failing that, return the position of the next `;`, or the end.
        """
        words = self.words
        has_angles = self.rules.name == "bigquery"
        closers: list[str] = []
        for position in range(self.position, len(words)):
            word = words[position]
            if word == ";":
                return position
            if position and words[position - 1] == "." and self.is_field(position):
                continue
            if not closers and word in stops:
                return position
            if word in _CLOSERS:
                closers.append(_CLOSERS[word])
            elif closers and word == closers[-1]:
                closers.pop()
            elif has_angles and word == "<" and words[position - 1] in _ANGLED_TYPES:
                closers.append(">")
        return len(words)

    def is_field(self, position: int) -> bool:
        """Whether the token after a dot is part of a name, unlike the THEN of `1. THEN`."""
        is_after_number = position > 1 and self.words[position - 2].isdigit()
        return self.tokens[position].kind == "word" and not is_after_number

    def has(self, *stops: str) -> bool:
        """Whether `find` finds one of these words."""
        return self.peek(self.find(stops) - self.position) in stops

    def until(self, *stops: str) -> "Stream":
        """Move to where `find` says, and return what was passed."""
        return self.up_to(self.find(stops))

    def skip_until(self, *stops: str) -> "Stream":
        """Do as `until`, over words that say nothing of lineage. They must hold no query."""
        return self.until(*stops).without_query()

    def skip_bracketed(self) -> None:
        self.bracketed().without_query()

    def without_query(self) -> "Stream":
        if "SELECT" in self.words:
            raise UnreadableError("A query is not understood here.")
        return self

    def up_to(self, stop: int) -> "Stream":
        passed = self.window(self.position, stop)
        self.position = stop
        return passed

    def rest(self) -> "Stream":
        return self.up_to(len(self.words))

    def bracketed(self, opener: str = "(") -> "Stream":
        """Move past a pair of brackets, and return what is in them."""
        self.expect(opener)
        closer = _CLOSERS.get(opener, ">")
        inside = self.until(closer)
        self.expect(closer)
        return inside

    def items(self) -> list["Stream"]:
        """Cut all that is left at its commas."""
        items = []
        while not self.is_done:
            items.append(self.until(","))
            if not self.is_done:
                self.expect(",")
        return items

    def unwrapped(self) -> "Stream":
        """Return what is left, without a pair of parentheses around the whole of it."""
        rest = self.rest()
        if rest.accept("(") and rest.find((")",)) == len(rest.words) - 1:
            return rest.window(1, len(rest.words) - 1)
        rest.position = 0
        return rest

    def window(self, start: int, stop: int) -> "Stream":
        part = slice(start, stop)
        return Stream(
            self.rules, self.script, self.tokens[part], self.words[part], self.lines[part]
        )

    def span(self, start: int = 0, stop: int | None = None) -> Span:
        """Return some or all of the tokens, with depths that count from the first of them."""
        tokens = self.tokens[start:stop]
        if not tokens:
            raise UnreadableError("A name, a value or a statement is missing.")
        if base := tokens[0].depth:
            tokens = [Token(each.text, each.kind, each.start, each.depth - base) for each in tokens]
        return Span(self.script, tokens, self.lines[start])

    def optional_span(self) -> Span | None:
        return self.span() if self.tokens else None


def phrase(*alternatives: str) -> re.Pattern[str]:
    """Compile patterns of whole words that stand a space apart. `\\S+` is any one token."""
    return re.compile(f"(?:{'|'.join(alternatives)})(?= |$)")
