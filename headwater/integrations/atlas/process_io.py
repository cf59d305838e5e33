"""Writes the inputs and outputs of processes, which Atlas keeps as lists and Headwater as edges."""

from collections.abc import Collection
from dataclasses import dataclass

from catalog.batch.properties import Properties
from catalog.errors import quoted
from catalog.vocabulary import Role
from headwater.integrations.atlas.errors import unsupported
from lineage.external_apis.writer import DirectEdge, Writer
from lineage.formats.atlas.items import Item, process_edges
from lineage.formats.atlas.type_system import RelationshipKind, TypeSystem
from lineage.formats.resolver import EntityNode


@dataclass
class ProcessIO:
    inputs: list[EntityNode]
    outputs: list[EntityNode]


class LineageChanges:
    """Gathers what one request says of lineage, and turns the difference into edges."""

    def __init__(self, writer: Writer, types: TypeSystem) -> None:
        self.changed: set[EntityNode] = set()  # the entities whose lineage was changed
        self._writer = writer
        self._types = types
        self._processes: dict[EntityNode, ProcessIO] = {}

    def track(self, process: EntityNode) -> ProcessIO:
        """The process's lists, which start as stored. `write` makes its edges follow them."""
        if process not in self._processes:
            flows = self._writer.flows(process)
            self._processes[process] = ProcessIO(
                inputs=list({flow.start for flow in flows} - {process}),
                outputs=list({flow.end for flow in flows} - {process}),
            )
        return self._processes[process]

    def add(self, item: Item, node: EntityNode) -> None:
        """Take in those of an item's attributes that hold lineage."""
        inputs = self._nodes_in(item, RelationshipKind.INPUT)
        outputs = self._nodes_in(item, RelationshipKind.OUTPUT)
        if inputs is not None or outputs is not None:
            self._require_not_imported(node)
        if inputs is not None:
            self.track(node).inputs = inputs
        if outputs is not None:
            self.track(node).outputs = outputs
        for process in self._nodes_in(item, RelationshipKind.READER) or []:
            self.track(process).inputs.append(node)
        for process in self._nodes_in(item, RelationshipKind.WRITER) or []:
            self.track(process).outputs.append(node)

        downstream = self._nodes_in(item, RelationshipKind.DOWNSTREAM)
        if downstream is not None:
            old = {flow for flow in self._flows_without_process(node) if flow.start is node}
            self._replace(node, old, [DirectEdge(node, other) for other in downstream], {})
        upstream = self._nodes_in(item, RelationshipKind.UPSTREAM)
        if upstream is not None:
            old = {flow for flow in self._flows_without_process(node) if flow.end is node}
            self._replace(node, old, [DirectEdge(other, node) for other in upstream], {})

    def write(self, items: dict[EntityNode, Item], deleted: Collection[EntityNode]) -> None:
        for process, lists in self._processes.items():
            if process in deleted:
                continue
            inputs = [node for node in lists.inputs if node not in deleted]
            outputs = [node for node in lists.outputs if node not in deleted]
            new = [DirectEdge(*flow) for flow in process_edges(process, inputs, outputs)]
            properties = items[process].edge_properties if process in items else {}
            self._replace(process, self._writer.flows(process), new, properties)

    def _nodes_in(self, item: Item, kind: RelationshipKind) -> list[EntityNode] | None:
        """The nodes in the item's attributes of one kind, or None if it was given none such."""
        others = item.related(self._types, kind)
        return None if others is None else [other.node for other in others if other.node]

    def _flows_without_process(self, node: EntityNode) -> list[DirectEdge]:
        return [
            flow
            for flow in self._writer.flows(node)
            if not flow.via and Role.PROCESS not in (flow.start.role, flow.end.role)
        ]

    def _require_not_imported(self, process: EntityNode) -> None:
        """Refuse new lists for another source's process, since that source's edges would stay."""
        if self._writer.other_declarers(process):
            name = quoted(process.name)
            raise unsupported(f"Changing the lineage of the imported process {name}")

    def _replace(
        self, owner: EntityNode, old: set[DirectEdge], new: list[DirectEdge], properties: Properties
    ) -> None:
        for flow in old.difference(new):
            # A user cannot have listed what they may not see, so those edges stay.
            if self._writer.can_see(flow.start) and self._writer.can_see(flow.end):
                self._writer.unlink(flow)
        for flow in new:
            self._writer.link(flow, properties)
        # Removing a column also changes a process that reads it, which may be hidden.
        if old != set(new) and self._writer.can_see(owner):
            self.changed.add(owner)
