"""Tells what recorded operations did with one dataset's fields in a period."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.db.models import Max, QuerySet

from catalog.entity import EntityInfo
from catalog.models import EventSubject, OperationList, Run
from catalog.read.reader import CatalogReader
from lineage.formats.runs.observations import DatasetRef
from lineage.formats.runs.operations import Operation, Operations
from lineage.runs.history import accesses_to, entity_finder, jobs_of
from lineage.runs.periods import Period


class LastRun(NamedTuple):
    job: EntityInfo
    started_at: datetime


@dataclass(frozen=True)
class RecordedOperations:
    """One distinct list of operations that uses the dataset."""

    operations: Operations
    last_runs: list[LastRun]  # of each job that recorded the list, newest first
    dataset_refs: set[DatasetRef]  # the names by which the list knows the dataset

    def of_field(self, name: str, *, incoming: bool) -> list[Operation]:
        """The operations that made the field, or else those that used it."""
        fields = {dataset.with_field(name) for dataset in self.dataset_refs}
        return self.operations.producing(fields) if incoming else self.operations.consuming(fields)

    def is_own(self, ref: DatasetRef) -> bool:
        """Whether this is a field of the dataset."""
        return ref.without_field() in self.dataset_refs


@dataclass
class FieldSummary:
    sources: set[DatasetRef] = field(default_factory=set)
    destinations: set[DatasetRef] = field(default_factory=set)
    is_generated: bool = False
    is_dropped: bool = False


@dataclass(frozen=True, kw_only=True)
class FieldHistory:
    lists: list[RecordedOperations] = field(default_factory=list)  # newest first
    hidden: int = 0  # how many more lists there are, which name something hidden from the user
    entity_ids: dict[DatasetRef, int] = field(default_factory=dict)  # of the lists' datasets

    @cached_property
    def fields(self) -> dict[str, FieldSummary]:
        """A summary of each field that was read or written, by name."""
        summaries: dict[str, FieldSummary] = defaultdict(FieldSummary)
        for recorded in self.lists:
            operations = recorded.operations
            for read in filter(recorded.is_own, operations.read):
                summaries[read.field].is_dropped |= read in operations.dropped
            for written, sources in operations.written.items():
                if recorded.is_own(written):
                    summaries[written.field].sources |= sources
                    summaries[written.field].is_generated |= not sources
                for source in filter(recorded.is_own, sources):
                    summaries[source.field].destinations.add(written)
        return dict(summaries)


def field_history(reader: CatalogReader, dataset: int, period: Period) -> FieldHistory:
    """The lists of operations that used a dataset in the period. A hidden dataset has none."""
    if not reader.can_see(dataset):
        return FieldHistory()
    accesses = accesses_to(dataset).exclude(observation__operations=None)
    runs = period.runs().filter(observation__in=accesses.values("observation"))
    last_runs = _last_runs_by_list(reader, runs)
    entity_of = entity_finder(reader)

    lists = []
    hidden = 0
    entity_ids: dict[DatasetRef, int] = {}
    for stored in OperationList.objects.filter(id__in=runs.values("observation__operations")):
        operations = Operations.load(stored.operations)
        refs = {endpoint.ref for operation in operations for endpoint in operation.endpoints}
        entities = {ref: entity_of(ref) for ref in refs}
        sees_all_datasets = all(map(reader.can_see, entities.values()))
        if reader.restricted and not (sees_all_datasets and last_runs[stored.pk]):
            hidden += 1
        elif last_runs[stored.pk]:
            own = {ref for ref, entity in entities.items() if entity == dataset}
            lists.append(RecordedOperations(operations, last_runs[stored.pk], own))
            entity_ids |= entities
    lists.sort(key=lambda recorded: recorded.last_runs[0].started_at, reverse=True)
    return FieldHistory(lists=lists, hidden=hidden, entity_ids=entity_ids)


def all_field_names(reader: CatalogReader, dataset: int, history: FieldHistory) -> list[str]:
    """The dataset's fields in their order, then any that only the operations know.

    Where the two differ in letter case, the operations' spelling is used.
    """
    stored = reader.names(reader.ordered_children(dataset)) if reader.can_see(dataset) else []
    spellings = {name.casefold(): name for name in history.fields}
    names = [
        name if name in history.fields else spellings.get(name.casefold(), name) for name in stored
    ]
    return list(dict.fromkeys([*names, *history.fields]))


def in_steps(operations: list[Operation]) -> list[list[Operation]]:
    """Group operations into steps, each operation one step after the last of its origins."""
    import networkx as nx

    by_name = {operation.name: operation for operation in operations}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(by_name)
    graph.add_edges_from(
        (each.origin, operation.name)
        for operation in operations
        for each in operation.inputs
        if each.origin in by_name
    )
    return [[by_name[name] for name in sorted(step)] for step in nx.topological_generations(graph)]


def _last_runs_by_list(reader: CatalogReader, runs: QuerySet[Run]) -> dict[int, list[LastRun]]:
    """For each list of operations, the last of these runs of each visible job, newest first."""
    jobs = jobs_of(reader, EventSubject.objects.filter(id__in=runs.values("subject"))).visible
    rows = runs.values_list("observation__operations", "subject").annotate(last=Max("first_at"))
    last_runs: dict[int, list[LastRun]] = defaultdict(list)
    for operation_list, subject, started_at in rows.order_by("-last"):
        if subject in jobs:
            last_runs[operation_list].append(LastRun(jobs[subject], started_at))
    return last_runs
