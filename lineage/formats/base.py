"""What every format's reader is given, and what it gives back."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from catalog.batch import Batch
from catalog.batch.properties import Properties
from catalog.errors import Problem
from catalog.paths import Part
from catalog.progress import Progress, silent
from catalog.vocabulary import Role
from lineage.formats.files import InputFile
from lineage.formats.resolver import EntityResolver
from lineage.formats.runs.observations import RunEvent

# For each path, the names and types along every stored entity that it could mean.
Lookup = Callable[[Iterable[str]], dict[str, list[list[Part]]]]


def nothing_stored(paths: Iterable[str]) -> dict[str, list[list[Part]]]:
    return {path: [] for path in paths}


class Validator(Protocol):
    """Checks values against the catalog's attribute definitions, and gives them as properties."""

    def is_defined(self, type_name: str) -> bool: ...

    def names(self, type_name: str) -> list[str]: ...

    def role_of(self, type_name: str) -> Role: ...

    def own(
        self, type_name: str, given: dict[str, Any], *, is_strict: bool = False
    ) -> Properties: ...

    def custom(self, type_name: str, role: Role, given: dict[str, Any]) -> Properties: ...

    def require_whole(self, type_name: str, properties: Properties) -> None: ...


@dataclass(slots=True)
class ListedRow:
    """One row of a spreadsheet, and the rows of the batch that it led to."""

    file: str
    line: int
    subject: str
    entities: Sequence[int] = ()
    edge: tuple[int, int] | None = None


@dataclass(frozen=True)
class SqlOptions:
    dialect: str | None = None
    provider: str | None = None
    schema: str | None = None  # of tables that are named without one


@dataclass(frozen=True)
class ReadContext:
    """One run of a reader. It leaves out each row that it adds to `problems`."""

    lookup: Lookup = nothing_stored
    headers: bool | None = None  # None: tell from the rows
    progress: Progress = silent
    encoding: str | None = None  # of files that are not Unicode
    source: str = ""
    resolver: EntityResolver = field(default_factory=EntityResolver)
    sql: SqlOptions = field(default_factory=SqlOptions)
    validator: Validator | None = None
    lake_settings: Callable[[], dict[int, Properties]] = dict  # of datasets that will stay
    rows: list[ListedRow] = field(default_factory=list)
    definitions: list[dict[str, Any]] = field(default_factory=list)  # Atlas's, to be made first
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Format:
    name: str
    description: str
    recognises: Callable[[Sequence[InputFile]], bool]
    read: Callable[[Sequence[InputFile], ReadContext], Batch]
    is_lenient: bool = False  # its problems are listed, and the rest is loaded unasked
    is_list: bool = False


@dataclass(frozen=True)
class RunFormat:
    """Its files hold reports of runs. Each job in them is a source of its own."""

    name: str
    description: str
    recognises: Callable[[Sequence[InputFile]], bool]
    read: Callable[[Sequence[InputFile], ReadContext], list[RunEvent]]


@contextmanager
def without_collecting() -> Iterator[None]:
    """A reader that keeps millions of small objects would have them all walked, time and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
