"""Inputs and outputs of processes, which Atlas keeps as lists and Headwater as edges."""

from catalog.batch.properties import Properties
from catalog.errors import quoted
from catalog.vocabulary import Role
from headwater.integrations.atlas.calls import unsupported
from lineage.formats.atlas.items import (
    Item,
    flows_of,
)
from lineage.formats.atlas.type_system import Tie, TypeSystem
from lineage.formats.resolver import EntityNode
from lineage.programs.writer import Flow, Writer

Sides = tuple[list[EntityNode], list[EntityNode]]  # a process's inputs and outputs


class Lineage:
    def __init__(self, writer: Writer, types: TypeSystem) -> None:
        self._writer, self._types, self._resolver = writer, types, writer.resolver
        self._sides: dict[EntityNode, Sides] = {}
        self.changed = set[EntityNode]()

    def sides_of(self, process: EntityNode) -> Sides:
        if process not in self._sides:
            flows = self._writer.flows(process)
            inputs, outputs = {flow[0] for flow in flows}, {flow[1] for flow in flows}
            self._sides[process] = list(inputs - {process}), list(outputs - {process})
        return self._sides[process]

    def write(self, items: dict[EntityNode, Item], deleted: list[EntityNode]) -> None:
        for process, sides in self._sides.items():
            if process not in deleted:
                inputs, outputs = (
                    [place for place in side if place not in deleted] for side in sides
                )
                item = items.get(process)
                self._replace(
                    process,
                    self._writer.flows(process),
                    flows_of(process, inputs, outputs),
                    item.edge_properties if item else {},
                )

    def note(self, item: Item) -> None:
        def places(tie: Tie) -> list[EntityNode] | None:
            found = item.tied(self._types, tie)
            return None if found is None else [other.place for other in found if other.place]

        if not (place := item.place):
            return
        for side, (own, theirs) in enumerate(((Tie.INPUT, Tie.READER), (Tie.OUTPUT, Tie.WRITER))):
            if (listed := places(own)) is not None:
                self._require_own(place)
                self.sides_of(place)[side][:] = listed
            for process in places(theirs) or []:
                self.sides_of(process)[side].append(place)
        for side, tie in enumerate((Tie.DOWNSTREAM, Tie.UPSTREAM)):
            if (listed := places(tie)) is not None:
                old = {
                    f
                    for f in self._writer.flows(place)
                    if f[side] is place and not f[2] and Role.PROCESS not in (f[0].role, f[1].role)
                }
                self._replace(
                    place, old, [(o, place, None) if side else (place, o, None) for o in listed], {}
                )

    def _require_own(self, process: EntityNode) -> None:
        """Another source's edges would stay, so the new list would not replace them."""
        record = self._resolver.record(process)
        if record and record.declarers - {self._writer.source}:
            raise unsupported(
                f"Changing the lineage of the imported process {quoted(process.name)}"
            )

    def _replace(
        self, owner: EntityNode, old: set[Flow], new: list[Flow], properties: Properties
    ) -> None:
        for flow in old.difference(new):
            if self._writer.may_see(flow[0]) and self._writer.may_see(flow[1]):
                self._writer.link(flow, retracted=True)
        for flow in new:
            self._writer.link(flow, properties)
        if old != set(new):
            self.changed.add(owner)
