"""The plain values that OpenLineage events and recordings of field operations are read into."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from catalog.vocabulary import EdgeKind, RunState

Properties = dict[str, list[str]]
Facets = dict[str, Any]  # JSON values, by the keys that `events.facet_key` makes


class DatasetRef(NamedTuple):
    """A dataset, a field of one or a job, as its producer names it."""

    namespace: str
    name: str
    field: str = ""
    is_job: bool = False

    def with_field(self, field: str) -> "DatasetRef":
        return self._replace(field=field)

    def without_field(self) -> "DatasetRef":
        return self._replace(field="")


@dataclass(frozen=True, kw_only=True)
class RunEvent:
    """One message from a pipeline. A run's events are merged: each facet's latest value wins."""

    subject: DatasetRef  # a job, or a dataset that is described on its own
    time: datetime
    facets: Facets  # null deletes an earlier value
    run: str = ""  # empty for what is declared and not run
    state: RunState = RunState.UNKNOWN
    error: str = ""
    parent_run: str = ""
    details: Facets = field(default_factory=dict)  # by `details.detail_key`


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
    ref: DatasetRef
    is_read: bool = False
    is_written: bool = False
    is_dropped: bool = False
    # Only what the run spoke of is here. An empty value deletes that of an earlier run.
    properties: Properties = field(default_factory=dict)
    columns: list[ObservedColumn] | None = None
    tags: list[ObservedTag] | None = None
    other_names: list[DatasetRef] = field(default_factory=list)
    former_names: list[DatasetRef] = field(default_factory=list)


EdgeKey = tuple[DatasetRef, DatasetRef, EdgeKind]


@dataclass(frozen=True)
class ObservedEdge:
    start: DatasetRef
    end: DatasetRef
    kind: EdgeKind = EdgeKind.DIRECT
    properties: Properties = field(default_factory=dict)
    is_complete: bool = False
    is_guess: bool = False  # it rests only on the two ends being in one run

    @property
    def key(self) -> EdgeKey:
        return self.start, self.end, self.kind

    @property
    def is_table_level(self) -> bool:
        return not (self.start.field or self.end.field)


@dataclass(frozen=True, order=True)
class ObservedGap:
    """What is not known of how an output was made. It lasts as the edges into that output do."""

    output: DatasetRef  # or the job itself
    encoded: str  # a `Gap`


def _stored_key(field_name: str) -> str:
    return {"ref": "spot", "edges": "links"}.get(field_name, field_name)


@dataclass(frozen=True)
class ObservedLineage:
    """The lineage that one run showed. Most runs of a job show the same.

    It is stored as JSON and found again by that JSON's digest. So a field of this class, or of
    one inside it, can be renamed only if `_stored_key` keeps its key.
    """

    __pydantic_config__: ClassVar = {"alias_generator": _stored_key}

    datasets: list[ObservedDataset]
    edges: list[ObservedEdge]
    operations: str = ""  # the fingerprint of its list of field operations
    gaps: list[ObservedGap] | None = None  # none where a release that found no gaps stored it


@dataclass(frozen=True)
class ObservedJob:
    properties: Properties
    tags: list[ObservedTag]
    parents: list[DatasetRef]
