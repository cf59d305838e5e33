"""The one form that both kinds of report are read into."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from catalog.vocabulary import EdgeKind, RunState

Properties = dict[str, list[str]]


class DatasetRef(NamedTuple):
    """A dataset, a field of one or a job, as its producer names it."""

    namespace: str
    name: str
    field: str = ""
    is_job: bool = False

    @property
    def whole(self) -> "DatasetRef":
        return self._replace(field="")

    def at(self, field: str) -> "DatasetRef":
        return self._replace(field=field)


@dataclass(frozen=True)
class RunEvent:
    """A run's reports add up: of each fact, the latest stands."""

    reporter: DatasetRef  # a job, or a dataset that is described on its own
    run: str  # empty for what is declared and not run
    time: datetime
    state: RunState
    facts: dict[str, Any]  # null takes an earlier fact back
    error: str = ""
    parent_run: str = ""


@dataclass(frozen=True)
class ObservedTag:
    name: str
    parent: str = ""
    field: str = ""


@dataclass(frozen=True)
class ObservedColumn:
    path: tuple[str, ...]
    properties: Properties


@dataclass
class ObservedDataset:
    spot: DatasetRef
    is_read: bool = False
    is_written: bool = False
    is_dropped: bool = False
    # Only what the run spoke of is here. An empty value takes back what an earlier run said.
    properties: Properties = field(default_factory=dict)
    columns: list[ObservedColumn] | None = None
    tags: list[ObservedTag] | None = None
    other_names: list[DatasetRef] = field(default_factory=list)
    former_names: list[DatasetRef] = field(default_factory=list)


@dataclass(frozen=True)
class ObservedEdge:
    start: DatasetRef
    end: DatasetRef
    kind: EdgeKind = EdgeKind.DIRECT
    properties: Properties = field(default_factory=dict)
    is_complete: bool = False
    is_guess: bool = False  # it rests only on the two being in one run

    @property
    def key(self) -> tuple[DatasetRef, DatasetRef, EdgeKind]:
        return self.start, self.end, self.kind


@dataclass(frozen=True)
class ObservedLineage:
    """The lineage that one run showed. Most runs of a job show the same."""

    datasets: list[ObservedDataset]
    links: list[ObservedEdge]
    operations: str = ""  # the fingerprint of its list of field operations


@dataclass(frozen=True)
class ObservedJob:
    properties: Properties
    tags: list[ObservedTag]
    parents: list[DatasetRef]
