"""What cannot do without an entity, and what might not."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.batch.properties import decode
from catalog.database.bulk import among
from catalog.models import Edge
from catalog.read.reader import CatalogReader
from catalog.snapshot.rows import EdgeRows
from catalog.vocabulary import STATEMENT, USE, EdgeKind, Role, Strength, Use
from lineage.flows.graphs import has_lineage

# These make their table anew from whatever they find, so they do not depend on it.
_REBUILDING = {"view", "create", "model", "partition", "generated column"}


class Need(Enum):
    READS = "reads"
    READS_BY_STAR = "was made with * over"
    WRITES = "writes"


class Gap(Enum):
    NO_LINEAGE = "No lineage was collected for {}."
    READER = "{} reads that table, and its column lineage is not complete."
    WRITER = "{} writes that table, and its column lineage is not complete."
    UNPARSED = "{} could not be read, and may use it."
    POSSIBLE = "{} may be affected."


@dataclass(frozen=True)
class Flow:
    start: int
    end: int
    via: int
    kind: int
    is_complete: bool
    use: str
    statements: frozenset[str]


@dataclass
class Dependents:
    """Worked out on the whole catalog, since what a reader may not see breaks too."""

    reader: CatalogReader
    redefined: set[int]
    broken: dict[int, tuple[Need, int]] = field(default_factory=dict)  # with what it needs
    gaps: dict[tuple[Gap, int], None] = field(default_factory=dict)

    def add_dataset(self, entity: int, *, only_views: bool = False) -> None:
        """Or a schema."""
        state = self.reader.state
        inside = self.reader.descendants(ints([entity]))
        own = set(inside.tolist())
        for flow in self._flows(inside, outgoing=True):
            if flow.end not in own and (not only_views or "view" in flow.statements):
                self._add_reader(flow, Need.READS, int(state.rolls_up_to[flow.start]))
        for flow in [] if only_views else self._flows(inside, outgoing=False):
            if writer := self._writer(flow):
                self.broken.setdefault(writer, (Need.WRITES, int(state.rolls_up_to[flow.end])))
        self._add_gaps(inside[state.role[inside] == Role.DATASET])

    def add_column(self, entity: int) -> None:
        lost = [entity]  # what `*` copies is lost with it, the next time that the copy is made
        for column in lost:
            for flow in self._flows(self.reader.descendants(ints([column])), outgoing=True):
                if flow.use == Use.NAMED and flow.end != column:
                    self._add_reader(flow, Need.READS, column)
                elif flow.use == Use.STAR and "view" in flow.statements:
                    self._add_reader(flow, Need.READS_BY_STAR, column)
                elif flow.use == Use.STAR and flow.statements & _REBUILDING:
                    is_copy = (
                        flow.kind == EdgeKind.DIRECT
                        and self.reader.state.role[flow.end] == Role.FIELD
                    )
                    lost += [flow.end] * bool(is_copy and flow.end not in lost)
            for flow in self._flows(ints([column]), outgoing=False):
                if writer := self._writer(flow):
                    self.broken.setdefault(writer, (Need.WRITES, column))
        tables = np.unique(self.reader.state.rolls_up_to[lost])
        self._add_vague_flows(tables, int(self.reader.state.rolls_up_to[entity]))
        self._add_gaps(tables)

    def _add_reader(self, flow: Flow, need: Need, needed: int) -> None:
        unit = self.reader.state.rolls_up_to
        if unit[flow.end] not in self.redefined:
            is_own_table = unit[flow.end] == unit[flow.start] and flow.via
            for dependent in filter(None, (flow.via, 0 if is_own_table else flow.end)):
                self.broken.setdefault(int(unit[dependent]), (need, needed))

    def _writer(self, flow: Flow) -> int:
        state = self.reader.state
        process = flow.via or (flow.start if state.role[flow.start] == Role.PROCESS else 0)
        is_view = (
            "view"
            in self.reader.snapshot.type_names[state.type[state.rolls_up_to[flow.end]]].lower()
        )
        rebuilds = flow.statements <= _REBUILDING if flow.statements else is_view
        return 0 if rebuilds else int(state.rolls_up_to[process])

    def _add_vague_flows(self, tables: Ints, changed: int) -> None:
        unit = self.reader.state.rolls_up_to
        for flow in _vague(self._flows(tables, outgoing=True)):
            if unit[flow.end] not in self.redefined:
                self.gaps[Gap.READER, int(unit[flow.via or flow.end])] = None
        for flow in _vague(self._flows(ints([changed]), outgoing=False)):
            if self.reader.state.role[flow.start] != Role.FIELD and (writer := self._writer(flow)):
                self.gaps[Gap.WRITER, writer] = None

    def _add_gaps(self, datasets: Ints) -> None:
        state, claims = self.reader.state, self.reader.state.rows.claims
        for dataset in datasets.tolist():
            if not has_lineage(self.reader, dataset):
                self.gaps[Gap.NO_LINEAGE, dataset] = None
        used = mask_of(datasets, len(state.alive))[claims.entity] & (
            claims.strength >= Strength.MENTIONS
        )
        theirs = claims.entity[
            np.isin(claims.source, claims.source[used]) & (claims.properties != 0)
        ]
        scripts = np.unique(
            theirs[(state.role[theirs] == Role.PROCESS) & (state.rolls_up_to[theirs] == theirs)]
        )
        for script, facts in self.reader.properties(ints(scripts)).items():
            if facts.error:
                self.gaps[Gap.UNPARSED, script] = None

    def _flows(self, entities: Ints, *, outgoing: bool) -> list[Flow]:
        state, edges = self.reader.state, self.reader.state.rows.edges
        touching = mask_of(entities, len(state.alive))[edges.start if outgoing else edges.end]
        rows = np.flatnonzero(touching & state.edge_is_live & (edges.kind <= EdgeKind.FILTER))
        return _described(edges[ints(rows)], state.alive)


def _described(edges: EdgeRows, alive: Mask) -> list[Flow]:
    stored = Edge.objects.filter(id__in=among(edges.id), properties__isnull=False)
    said = {edge: decode(text) for edge, text in stored.values_list("id", "properties__value")}
    columns = (
        edges.id,
        edges.start,
        edges.end,
        edges.via * alive[edges.via],
        edges.kind,
        edges.complete,
    )
    return [
        Flow(
            start,
            end,
            via,
            kind,
            bool(complete),
            said.get(edge, {}).get(USE, [Use.NAMED])[0],
            frozenset(said.get(edge, {}).get(STATEMENT, [])),
        )
        for edge, start, end, via, kind, complete in zip(
            *(c.tolist() for c in columns), strict=True
        )
    ]


def _vague(flows: list[Flow]) -> list[Flow]:
    known = {(flow.start, flow.end, flow.via, flow.kind) for flow in flows if flow.is_complete}
    return [flow for flow in flows if (flow.start, flow.end, flow.via, flow.kind) not in known]
