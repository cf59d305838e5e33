"""Describes what runs have counted and tested in datasets, as far as the user may see it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from catalog.read.visible_rows import VisibleRows, is_hidden
from catalog.words import pluralise
from lineage.formats.runs.details import Detail, detail_key, split_key
from lineage.formats.runs.observations import DatasetRef
from lineage.runs.store import TimedFacets


@dataclass(frozen=True)
class RunTag:
    key: str
    value: str
    source: str

    def __str__(self) -> str:
        return f"{self.key}={self.value}" if self.value else self.key


@dataclass(frozen=True, kw_only=True)
class ColumnMetrics:
    column: str
    count: float | None
    nulls: float | None
    distinct: float | None
    min: float | None
    max: float | None
    sum: float | None
    quantiles: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Volume:
    """How much of a dataset was read, written or measured."""

    at: datetime
    rows: int | None
    bytes: int | None
    files: int | None
    columns: list[ColumnMetrics] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {"row": self.rows, "file": self.files, "byte": self.bytes}
        return ", ".join(pluralise(n, noun) for noun, n in counts.items() if n is not None)


@dataclass(frozen=True, kw_only=True)
class Assertion:
    at: datetime
    assertion: str
    column: str
    result: str  # passed, failed, error, skipped or unknown
    severity: str
    name: str
    expected: str
    actual: str


@dataclass(frozen=True, kw_only=True)
class DatasetFigures:
    dataset: EntityInfo
    read: Volume | None
    written: Volume | None
    measured: Volume | None
    assertions: list[Assertion]

    @property
    def not_passed(self) -> list[Assertion]:
        return [each for each in self.assertions if each.result != "passed"]

    @property
    def test_summary(self) -> str:
        passed = len(self.assertions) - len(self.not_passed)
        return f"{passed:,} of {pluralise(len(self.assertions), 'test')} passed"

    def __str__(self) -> str:
        volumes = {"read": self.read, "wrote": self.written, "measured": self.measured}
        parts = [f"{verb} {volume}".strip() for verb, volume in volumes.items() if volume]
        if self.assertions:
            parts.append(self.test_summary)
        return "; ".join(parts)


@dataclass(frozen=True, order=True)
class _Report:
    """One detail of one dataset."""

    at: datetime
    value: Any = field(compare=False)
    may_quote: bool = field(compare=False)  # whether the user may read its reporter's code


def detail_of(details: TimedFacets, kind: Detail) -> Any:
    """A detail of the run itself, or None."""
    return details.get(detail_key(kind), [None])[-1]


class FigureReader:
    """Turns stored details into figures. `find` gives the entity that a pipeline's name means."""

    def __init__(self, reader: CatalogReader, find: Callable[[DatasetRef], int]) -> None:
        self._reader = reader
        self._find = cache(find)

    def figures_in(
        self, reported: Iterable[tuple[int, TimedFacets]], only: int | None = None
    ) -> VisibleRows[DatasetFigures]:
        """The latest figures of each dataset, or of `only`, among the details of some jobs."""
        latest: dict[int, dict[Detail, _Report]] = defaultdict(dict)
        for job, details in reported:
            for key, (time, _, value) in sorted(details.items()):
                kind, ref = split_key(key)
                if not (ref and value) or only not in (None, self._find(ref)):
                    continue
                may_quote = self._reader.can_read_code(job)
                report = _Report(datetime.fromtimestamp(time, UTC), value, may_quote)
                reports = latest[self._find(ref)]
                reports[kind] = max(reports.get(kind, report), report)
        visible = [entity for entity in latest if self._reader.can_see(entity)]
        datasets = self._reader.describe_by_id(visible) if visible else {}
        return VisibleRows(
            [_figures(datasets[entity], latest[entity]) for entity in visible],
            hidden=sum(is_hidden(self._reader, entity) for entity in latest),
        )


def _figures(dataset: EntityInfo, reports: dict[Detail, _Report]) -> DatasetFigures:
    return DatasetFigures(
        dataset=dataset,
        read=_volume(reports.get(Detail.READ)),
        written=_volume(reports.get(Detail.WRITTEN)),
        measured=_volume(reports.get(Detail.MEASURED)),
        assertions=_assertions(reports.get(Detail.ASSERTIONS)),
    )


def _volume(report: _Report | None) -> Volume | None:
    if report is None or all(value in (None, []) for value in report.value.values()):
        return None
    columns = [ColumnMetrics(**column) for column in report.value.get("columns", [])]
    return Volume(at=report.at, **report.value | {"columns": columns})


def _assertions(report: _Report | None) -> list[Assertion]:
    if report is None:
        return []
    assertions = [Assertion(at=report.at, **given) for given in report.value]
    if report.may_quote:
        return assertions
    # A test may compare its dataset with another, and be named after both.
    return [replace(each, assertion="", name="", expected="", actual="") for each in assertions]
