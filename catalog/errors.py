"""Failures that are the caller's to mend. Their messages are written for people."""

from collections.abc import Sequence
from dataclasses import dataclass

from catalog import limits


class HeadwaterError(Exception):
    """Bad input or usage. Nothing was changed."""


class NotFoundError(HeadwaterError):
    """What was named does not exist, or the user may not see it."""


class MissingEntityError(NotFoundError):
    def __init__(self, entity: int) -> None:
        super().__init__("There is no such entity.")
        self.entity = entity


class ForbiddenError(HeadwaterError):
    """The user may see it, but not change it."""


class ConflictError(HeadwaterError):
    """Someone else's later change is in the way."""


class BusyError(HeadwaterError):
    """Another writer holds the write lock."""

    def __init__(self) -> None:
        super().__init__("An import is being written. Try again in a moment.")


@dataclass(frozen=True)
class Problem:
    """Something wrong in an input file."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        location = f"{self.file}, line {self.line}" if self.line else self.file
        return f"{location}: {self.message}"


class BadInputError(HeadwaterError):
    """An input has problems. `skippable` says whether the rest could be loaded without them."""

    def __init__(self, problems: Sequence[Problem], *, skippable: bool = False) -> None:
        count = "1 problem" if len(problems) == 1 else f"{len(problems):,} problems"
        super().__init__(f"Nothing was imported: the input has {count}.")
        self.problems = list(problems)
        self.skippable = skippable


def unreadable(file: str, message: str, line: int | None = None) -> BadInputError:
    """The error for a file with one problem, which stops it being read at all."""
    return BadInputError([Problem(file, line, message)])


def quoted(text: str, most: int = 120) -> str:
    """Put a user's text in quotation marks for a message, cut to `most` characters."""
    if len(text) > most:
        text = f"{text[:most]}…"
    return f"“{text}”"


def check_definition_name(what: str, name: str, most: int) -> str:
    """Return the trimmed name of a type, group or the like. Raises if it is unusable."""
    if not 0 < len(name.strip()) <= most or not name.isprintable():
        raise HeadwaterError(f"The name of {what} has 1 to {most} printable characters.")
    return name.strip()


def check_entity_name(name: str) -> None:
    if not name.strip() or "\0" in name or len(name.encode()) > limits.NAME_BYTES:
        most = limits.format_size(limits.NAME_BYTES)
        raise HeadwaterError(f"A name cannot be blank, hold a NUL character or be over {most}.")
