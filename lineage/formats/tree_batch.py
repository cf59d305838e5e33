"""Builds a batch from the nodes of an `EntityResolver`."""

from collections.abc import Sequence

from catalog.arrays import NO_ROW, Ints
from catalog.batch import TagRow
from catalog.batch.builder import BatchBuilder, Values
from catalog.vocabulary import EdgeKind, Retraction, Strength
from lineage.formats.resolver import EntityNode, EntityResolver


class TreeBatchBuilder:
    """Gives each node one row in a batch, which refers to it, mentions it or declares it.

    An edge mentions its ends, and so keeps them alive, unless `mentions_ends` is false.
    """

    def __init__(self, resolver: EntityResolver, *, mentions_ends: bool = True) -> None:
        self.builder = BatchBuilder()
        self._resolver = resolver
        self._mentions_ends = mentions_ends
        self._rows: dict[EntityNode, int] = {resolver.root: NO_ROW}
        self._mentioned: set[EntityNode] = set()
        self._declared: set[EntityNode] = set()

    def refer(self, node: EntityNode) -> int:
        """Return the node's row, without claiming anything of it."""
        if node not in self._rows:
            assert node.parent is not None  # noqa: S101 - only the root has none
            parent_row = self.refer(node.parent)
            self._rows[node] = self._add_row(parent_row, node)
            # Without its namesakes beside it, the write path could take it for one of them.
            for namesake in self._resolver.namesakes(node):
                self._add_row(parent_row, namesake)
        return self._rows[node]

    def row(self, node: EntityNode) -> int:
        """Mention the node and its ancestors, and return its row."""
        row = self.refer(node)
        while node.parent and node not in self._mentioned:
            self._mentioned.add(node)
            self.builder.amend(self._rows[node], strength=Strength.MENTIONS)
            node = node.parent
        return row

    def describe(self, node: EntityNode, properties: Values) -> None:
        """Mention the node, and give it those of the properties that are not empty."""
        self.builder.describe(self.row(node), _not_empty(properties))

    def declare(self, node: EntityNode, properties: Values | None = None) -> None:
        self.describe(node, properties or {})
        self.builder.amend(self.row(node), strength=Strength.DECLARES, type=node.type)
        self._declared.add(node)

    def declare_with_ancestors(self, node: EntityNode, properties: Values | None = None) -> None:
        """Declare the node and its ancestors, which might else vanish with another source."""
        self.declare(node, properties)
        ancestor = node.parent
        while ancestor and ancestor.parent and ancestor not in self._declared:
            self.declare(ancestor)
            ancestor = ancestor.parent

    def tag(
        self, node: EntityNode, name: str, parent: str = "", *, propagates: bool = True
    ) -> None:
        self.builder.tags.append(TagRow(self.row(node), name, parent, propagates))

    def edge(
        self,
        start: EntityNode,
        end: EntityNode,
        kind: EdgeKind = EdgeKind.DIRECT,
        properties: Values | None = None,
        *,
        via: EntityNode | None = None,
        complete: bool = False,
        retracted: bool = False,
    ) -> None:
        row_of = self.row if self._mentions_ends else self.refer
        self.builder.edge(
            row_of(start),
            row_of(end),
            kind,
            _not_empty(properties or {}),
            via=row_of(via) if via and via not in (start, end) else NO_ROW,
            complete=complete,
            retracted=retracted,
        )

    def retract(self, node: EntityNode) -> None:
        """In a batch that adds: drop what the source has claimed of the node so far."""
        self.builder.amend(self.refer(node), retracts=Retraction.CLAIM)

    def retract_edge(
        self, start: EntityNode, end: EntityNode, kind: EdgeKind, *, via: EntityNode
    ) -> None:
        """In a batch that adds: end an edge, and claim nothing of its ends."""
        via_row = NO_ROW if via in (start, end) else self.refer(via)
        self.builder.edge(self.refer(start), self.refer(end), kind, via=via_row, retracted=True)

    @property
    def mentioned(self) -> set[EntityNode]:
        return self._mentioned

    def assign_ids(self, ids: Ints | Sequence[int]) -> None:
        """Give each node the id that its row got when the batch was committed."""
        for node, row in self._rows.items():
            node.id = int(ids[row]) if node.parent else 0

    def _add_row(self, parent_row: int, node: EntityNode) -> int:
        return self.builder.entity(parent_row, node.name, node.type, strength=Strength.REFERS)


def _not_empty(properties: Values) -> Values:
    return {name: value for name, value in properties.items() if value}
