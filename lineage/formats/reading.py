"""What every format's reader is given, and what it gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from catalog.batch import Batch
from catalog.errors import Problem
from catalog.paths import Part
from catalog.progress import Progress, silent
from lineage.formats.files import InputFile
from lineage.formats.places import Places
from lineage.formats.runs.reports import Report

# For each path, the names and types along every stored entity that it could mean.
Lookup = Callable[[Iterable[str]], dict[str, list[list[Part]]]]


def nothing_stored(paths: Iterable[str]) -> dict[str, list[list[Part]]]:
    return {path: [] for path in paths}


@dataclass(frozen=True)
class SqlOptions:
    dialect: str | None = None
    provider: str | None = None
    schema: str | None = None  # of tables that are named without one


@dataclass(frozen=True)
class Reading:
    """One run of a reader. It leaves out each row that it adds to `problems`."""

    lookup: Lookup = nothing_stored
    headers: bool | None = None  # None: tell from the rows
    progress: Progress = silent
    encoding: str | None = None  # of files that are not Unicode
    source: str = ""
    places: Places = field(default_factory=Places)
    sql: SqlOptions = field(default_factory=SqlOptions)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Format:
    name: str
    description: str
    recognises: Callable[[Sequence[InputFile]], bool]
    read: Callable[[Sequence[InputFile], Reading], Batch]
    is_lenient: bool = False  # its problems are listed, and the rest is loaded unasked


@dataclass(frozen=True)
class RunFormat:
    """Its files hold reports of runs. Each job in them is a source of its own."""

    name: str
    description: str
    recognises: Callable[[Sequence[InputFile]], bool]
    read: Callable[[Sequence[InputFile], Reading], list[Report]]
