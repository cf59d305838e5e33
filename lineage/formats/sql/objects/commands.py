"""What the readers of this package share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.parsing.parser import Command, Statement
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import unquoted

# It starts at a statement's first word, and returns None if the statement is of another kind.
Rule = Callable[[Stream], Statement | Command | None]


class MovesRows(Command):
    """A statement that makes data flow, and so counts within a stored routine too."""

    def apply_in_routine(self, context: StatementContext) -> None:
        """Replay it as something that runs some other time, and leaves the tables as they are."""
        self.apply(context)


@dataclass(frozen=True)
class Nothing(Command):
    """A statement that defines no dataset and moves no data."""

    def apply(self, context: StatementContext) -> None:
        pass


def nothing(stream: Stream) -> Nothing:
    stream.without_query()
    return Nothing()


def move_past(stream: Stream, word: str) -> None:
    """Move past the words up to the kind of object, and an IF [NOT] EXISTS after it."""
    stream.until(word)
    stream.expect(word)
    if not stream.accept("IF", "EXISTS"):
        stream.accept("IF", "NOT", "EXISTS")


def at_text(stream: Stream) -> bool:
    """Whether a string comes next, with or without T-SQL's N."""
    return stream.at_kind("string") or stream.at("N", "?")


def text(stream: Stream) -> str:
    """Read a string."""
    if not at_text(stream):
        raise stream.unexpected("A string")
    stream.accept("N")
    return unquoted(stream.advance().text, stream.rules)


def options(stream: Stream, *names: str) -> Iterator[Stream]:
    """Find each `name [=] value` anywhere in a stream. Yield a stream that starts at the value."""
    for position, word in enumerate(stream.words):
        if word in names:
            value = replace(stream, position=position + 1)
            value.accept("=")
            yield value


def texts_of(stream: Stream, *names: str) -> list[str]:
    """Return the strings of an option: one, or a list of them in brackets."""
    for value in options(stream, *names):
        is_list = value.peek() in ("(", "[") and "?" in (value.peek(1), value.peek(3))
        items = value.bracketed(value.peek()).items() if is_list else [value]
        for item in items:
            if is_list and item.peek(1) == ":":  # Oracle's `directory:'file'`
                item.position += 2
        if found := [text(item) for item in items if at_text(item)]:
            return found
    return []
