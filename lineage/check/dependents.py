"""Finds what breaks when an entity is taken away, and the reasons to doubt that this is all."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from catalog.arrays import Ints, ints, mask_of, zero_unless
from catalog.batch.properties import decode
from catalog.database.bulk import among
from catalog.models import Edge
from catalog.read.reader import CatalogReader
from catalog.snapshot.rows import EdgeRows
from catalog.vocabulary import STATEMENT, USE, EdgeKind, Effect, Role, Strength, Use
from lineage.flows.graphs import has_lineage
from lineage.impact.answer import ImpactQuestion, impact_of

# These statements make their table anew from whatever they find, so they do not depend on it.
_REBUILDING = {"view", "create", "model", "partition", "generated column"}


class Need(Enum):
    """How a dependent needs an entity. The value goes before that entity's name."""

    READS = "reads"
    READS_BY_STAR = "was made with * over"
    WRITES = "writes"


class Doubt(Enum):
    """A reason to doubt that a change is safe. The value takes an entity's name."""

    NO_LINEAGE = "No lineage was collected for {}."
    INCOMPLETE_READER = "{} reads that table, and its column lineage is not complete."
    INCOMPLETE_WRITER = "{} writes that table, and its column lineage is not complete."
    UNPARSED = "{} could not be read, and may use it."
    POSSIBLE = "{} may be affected."


@dataclass(frozen=True)
class Dependency:
    need: Need
    needed: int


@dataclass(frozen=True)
class _Flow:
    """A stored DIRECT or FILTER edge, with what the SQL scanner noted of it."""

    start: int
    end: int
    via: int
    kind: int
    is_complete: bool
    use: str  # how the statement refers to the start: by name, by * or as a whole row
    statements: frozenset[str]  # the kinds of statement that make the edge

    @property
    def key(self) -> tuple[int, int, int, int]:
        return self.start, self.end, self.via, self.kind


class Dependents:
    """Gathers the datasets and scripts that cannot do without the entities added to it."""

    def __init__(self, reader: CatalogReader, redefined: set[int]) -> None:
        """`redefined` are the views that the migration replaces, which therefore cannot break."""
        self._reader = reader
        self._state = reader.state
        self._redefined = redefined
        self.broken: dict[int, Dependency] = {}
        # The entities that each doubt is about, in the order in which they were found.
        self.doubts: dict[Doubt, dict[int, None]] = {doubt: {} for doubt in Doubt}

    def add_dataset(self, entity: int, *, only_views: bool = False) -> None:
        """Add what reads or writes a dataset, or any dataset of a schema."""
        inside = self._reader.descendants([entity])
        own = set(inside.tolist())
        for flow in self._flows_from(inside):
            if flow.end not in own and (not only_views or "view" in flow.statements):
                self._add_reader(flow, Dependency(Need.READS, self._rolled_up(flow.start)))
        if not only_views:
            for flow in self._flows_to(inside):
                self._add_writer(flow, Dependency(Need.WRITES, self._rolled_up(flow.end)))
        self._doubt_missing_lineage(inside[self._state.role[inside] == Role.DATASET])

    def add_column(self, entity: int) -> None:
        """Add what reads or writes a column, or one of the copies that `*` makes of it."""
        lost = [entity]  # a copy is lost too, the next time that its table is made
        for column in lost:
            for flow in self._flows_from(self._reader.descendants([column])):
                if flow.use == Use.NAMED and flow.end != column:
                    self._add_reader(flow, Dependency(Need.READS, column))
                elif flow.use == Use.STAR and "view" in flow.statements:
                    self._add_reader(flow, Dependency(Need.READS_BY_STAR, column))
                elif self._is_copy_by_star(flow) and flow.end not in lost:
                    lost.append(flow.end)
            for flow in self._flows_to(ints([column])):
                self._add_writer(flow, Dependency(Need.WRITES, column))

        tables = np.unique(self._state.rolls_up_to[lost])
        self._doubt_incomplete_readers(tables)
        self._doubt_incomplete_writers(self._rolled_up(entity))
        self._doubt_missing_lineage(tables)
        if not any(self.doubts.values()):
            self._doubt_possible_readers(entity)

    def _is_copy_by_star(self, flow: _Flow) -> bool:
        return (
            flow.use == Use.STAR
            and bool(flow.statements & _REBUILDING)
            and flow.kind == EdgeKind.DIRECT
            and self._state.role[flow.end] == Role.FIELD
        )

    def _add_reader(self, flow: _Flow, dependency: Dependency) -> None:
        """Record that the flow's script breaks, and so does the dataset that it fills."""
        target = self._rolled_up(flow.end)
        if target in self._redefined:
            return
        if flow.via:
            self.broken.setdefault(self._rolled_up(flow.via), dependency)
        # A script that updates a table from itself breaks, but the table does not.
        if not flow.via or target != self._rolled_up(flow.start):
            self.broken.setdefault(target, dependency)

    def _add_writer(self, flow: _Flow, dependency: Dependency) -> None:
        if writer := self._writer_of(flow):
            self.broken.setdefault(writer, dependency)

    def _writer_of(self, flow: _Flow) -> int:
        """The script that writes the flow's end; 0 if there is none, or it makes the table anew."""
        if self._rebuilds_its_table(flow):
            return 0
        if flow.via:
            return self._rolled_up(flow.via)
        return self._rolled_up(flow.start) if self._state.role[flow.start] == Role.PROCESS else 0

    def _rebuilds_its_table(self, flow: _Flow) -> bool:
        if flow.statements:
            return flow.statements <= _REBUILDING
        type_id = self._state.type[self._rolled_up(flow.end)]
        return "view" in self._reader.snapshot.type_names[type_id].lower()

    def _doubt(self, doubt: Doubt, entity: int) -> None:
        self.doubts[doubt][entity] = None

    def _doubt_incomplete_readers(self, tables: Ints) -> None:
        for flow in _incomplete(self._flows_from(tables)):
            if self._rolled_up(flow.end) not in self._redefined:
                self._doubt(Doubt.INCOMPLETE_READER, self._rolled_up(flow.via or flow.end))

    def _doubt_incomplete_writers(self, table: int) -> None:
        for flow in _incomplete(self._flows_to(ints([table]))):
            writer = self._writer_of(flow)
            if writer and self._state.role[flow.start] != Role.FIELD:
                self._doubt(Doubt.INCOMPLETE_WRITER, writer)

    def _doubt_possible_readers(self, column: int) -> None:
        question = ImpactQuestion((column,), depth=1, effects=(Effect.POSSIBLE,))
        reached = impact_of(self._reader, question).reached
        neighbours = reached.entity[reached.hops == 1]
        for entity in np.unique(self._state.rolls_up_to[neighbours]).tolist():
            if entity not in self._redefined:
                self._doubt(Doubt.POSSIBLE, entity)

    def _doubt_missing_lineage(self, datasets: Ints) -> None:
        """Doubt each dataset that has no lineage, and each unread script of the same sources."""
        for dataset in datasets.tolist():
            if not has_lineage(self._reader, dataset):
                self._doubt(Doubt.NO_LINEAGE, dataset)
        scripts = self._scripts_sharing_a_source(datasets)
        for script, properties in self._reader.properties(scripts).items():
            if properties.error:
                self._doubt(Doubt.UNPARSED, script)

    def _scripts_sharing_a_source(self, datasets: Ints) -> Ints:
        """The scripts, with properties, of each source that declares or mentions these datasets."""
        state = self._state
        claims = state.rows.claims
        is_about_datasets = mask_of(datasets, len(state.alive))[claims.entity]
        sources = claims.source[is_about_datasets & (claims.strength >= Strength.MENTIONS)]
        claimed = claims.entity[np.isin(claims.source, sources) & (claims.properties != 0)]
        is_script = (state.role[claimed] == Role.PROCESS) & (state.rolls_up_to[claimed] == claimed)
        return np.unique(claimed[is_script])

    def _rolled_up(self, entity: int) -> int:
        return int(self._state.rolls_up_to[entity])

    def _flows_from(self, entities: Ints) -> list[_Flow]:
        return self._flows_at(self._state.rows.edges.start, entities)

    def _flows_to(self, entities: Ints) -> list[_Flow]:
        return self._flows_at(self._state.rows.edges.end, entities)

    def _flows_at(self, edge_ends: Ints, entities: Ints) -> list[_Flow]:
        state = self._state
        edges = state.rows.edges
        is_flow = state.edge_is_live & (edges.kind <= EdgeKind.FILTER)
        touches = mask_of(entities, len(state.alive))[edge_ends]
        return self._describe(edges[np.flatnonzero(is_flow & touches)])

    def _describe(self, edges: EdgeRows) -> list[_Flow]:
        stored = Edge.objects.filter(id__in=among(edges.id), properties__isnull=False)
        texts = dict(stored.values_list("id", "properties__value"))
        rows = zip(
            edges.id.tolist(),
            edges.start.tolist(),
            edges.end.tolist(),
            zero_unless(self._state.alive, edges.via).tolist(),
            edges.kind.tolist(),
            edges.complete.tolist(),
            strict=True,
        )
        flows = []
        for edge, start, end, via, kind, complete in rows:
            properties = decode(texts[edge]) if edge in texts else {}
            flows.append(
                _Flow(
                    start=start,
                    end=end,
                    via=via,
                    kind=kind,
                    is_complete=bool(complete),
                    use=properties.get(USE, [Use.NAMED])[0],
                    statements=frozenset(properties.get(STATEMENT, [])),
                )
            )
        return flows


def _incomplete(flows: list[_Flow]) -> list[_Flow]:
    """The flows that no source gives as complete."""
    complete = {flow.key for flow in flows if flow.is_complete}
    return [flow for flow in flows if flow.key not in complete]
