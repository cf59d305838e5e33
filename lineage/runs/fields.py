"""What recorded operations did with one dataset's fields in a range of time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db.models import Max

from catalog.entity import EntityInfo
from catalog.models import OperationList, Reporter
from catalog.read.reader import CatalogReader
from lineage.formats.runs.names import node_of
from lineage.formats.runs.observations import DatasetRef
from lineage.formats.runs.operations import Operation, Operations
from lineage.programs.row_resolver import resolver_for
from lineage.runs.history import touches_of, visible_jobs
from lineage.runs.periods import Period


@dataclass(frozen=True)
class Recorded:
    """One distinct list."""

    operations: Operations
    programs: list[tuple[EntityInfo, datetime]]  # with its last run, newest first
    own: set[DatasetRef]  # the names that it has for the dataset

    def steps(self, name: str, *, incoming: bool) -> list[Operation]:
        fields = {dataset.at(name) for dataset in self.own}
        return self.operations.producing(fields) if incoming else self.operations.consuming(fields)


@dataclass
class FieldSummary:
    sources: set[DatasetRef] = field(default_factory=set)
    destinations: set[DatasetRef] = field(default_factory=set)
    is_generated: bool = False
    is_dropped: bool = False


class FieldHistory:
    def __init__(self, reader: CatalogReader, dataset: int, period: Period) -> None:
        self._reader, self._dataset, self._period = reader, dataset, period
        self._resolver = resolver_for(CatalogReader.unrestricted(reader.revision))
        self.hidden = 0  # lists that name something which the reader may not see
        self.lists = sorted(
            self._read() if dataset else [], key=lambda r: r.programs[0][1], reverse=True
        )

    @classmethod
    def named(cls, reader: CatalogReader, dataset: DatasetRef, period: Period) -> "FieldHistory":
        """One that is unknown or hidden has no lineage."""
        entity = node_of(resolver_for(reader), dataset).id
        return cls(reader, entity if reader.visible[entity] else 0, period)

    def entity_at(self, spot: DatasetRef) -> int:
        return node_of(self._resolver, spot).id

    @cached_property
    def fields(self) -> dict[str, FieldSummary]:
        """Those that were read or written."""
        found: dict[str, FieldSummary] = defaultdict(FieldSummary)
        for recorded in self.lists:
            operations, own = recorded.operations, recorded.own
            for read in (spot for spot in operations.read if spot.whole in own):
                found[read.field].is_dropped |= read in operations.dropped
            for written, sources in operations.written.items():
                if written.whole in own:
                    found[written.field].sources |= sources
                    found[written.field].is_generated |= not sources
                for source in (spot for spot in sources if spot.whole in own):
                    found[source.field].destinations.add(written)
        return dict(found)

    def all_names(self) -> list[str]:
        """With the dataset's other fields."""
        stored = (
            self._reader.names(self._reader.ordered_children(self._dataset))
            if self._dataset
            else []
        )
        spelled = {name.casefold(): name for name in self.fields}
        known = (
            name if name in self.fields else spelled.get(name.casefold(), name) for name in stored
        )
        return list(dict.fromkeys([*known, *self.fields]))

    def _read(self) -> Iterator[Recorded]:
        sightings = touches_of(self._dataset).exclude(sighting__operations=None).values("sighting")
        runs = self._period.runs().filter(sighting__in=sightings)
        jobs = visible_jobs(self._reader, Reporter.objects.filter(id__in=runs.values("reporter")))
        programs: dict[int, list[tuple[EntityInfo, datetime]]] = defaultdict(list)
        for listed, reporter, last in (
            runs.values_list("sighting__operations", "reporter")
            .annotate(last=Max("first_at"))
            .order_by("-last")
        ):
            programs[listed] += [(jobs[reporter], last)] if reporter in jobs else []
        for stored in OperationList.objects.filter(id__in=runs.values("sighting__operations")):
            operations = Operations.from_json(stored.operations)
            endpoints = (o.source or o.destination for o in operations.by_name.values())
            entities = {e.spot: self.entity_at(e.spot) for e in endpoints if e}
            is_hidden = (
                self._reader.restricted and not self._reader.visible[list(entities.values())].all()
            )
            if programs[stored.pk] and not is_hidden:
                own = {spot for spot, entity in entities.items() if entity == self._dataset}
                yield Recorded(operations, programs[stored.pk], own)
            else:
                self.hidden += 1


def in_steps(operations: list[Operation]) -> list[list[Operation]]:
    """Each operation one step after the last of its origins."""
    import networkx as nx

    by_name = {operation.name: operation for operation in operations}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(by_name)
    graph.add_edges_from(
        (t.origin, o.name) for o in operations for t in o.inputs if t.origin in by_name
    )
    return [[by_name[name] for name in sorted(step)] for step in nx.topological_generations(graph)]
