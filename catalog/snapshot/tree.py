"""The entity tree as arrays. Entity 0 is the parent of the providers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from catalog.arrays import Groups, Ints, Mask, ints, ranges


@dataclass(frozen=True)
class Tree:
    """Every entity, living or not. In `preorder` each subtree is one unbroken range."""

    parent: Ints
    children: Groups
    preorder: Ints  # an entity, then all below it
    position: Ints  # of each entity in `preorder`
    size: Ints  # of each entity's subtree, itself included

    @classmethod
    def of(cls, parent: Ints) -> Self:
        """Build the tree from each entity's parent, a level at a time."""
        count = len(parent)
        grouped = Groups.by(parent[1:], count)  # entity 0 is not its own child
        children = Groups(grouped.offsets, grouped.rows + 1)
        levels = list(_levels(children))

        size = np.ones(count, np.int32)
        for level in reversed(levels):
            np.add.at(size, parent[level], size[level])

        # An entity comes after its parent, and after the subtrees of its earlier siblings.
        position = np.zeros(count, np.int32)
        for level in levels:
            size_before = np.cumsum(size[level]) - size[level]
            is_first_child = np.diff(parent[level], prepend=-1) != 0
            size_before -= np.maximum.accumulate(np.where(is_first_child, size_before, 0))
            position[level] = position[parent[level]] + 1 + size_before
        preorder = np.empty(count, np.int32)
        preorder[position] = np.arange(count, dtype=np.int32)
        return cls(
            parent=parent, children=children, preorder=preorder, position=position, size=size
        )

    def __len__(self) -> int:
        return len(self.parent)

    def levels(self) -> Iterator[Ints]:
        """The providers, then their children, and so on."""
        return _levels(self.children)

    def descendants(self, tops: Ints) -> Ints:
        """These entities and all below them, each once, in tree order."""
        starts = np.unique(self.position[tops])
        sizes = self.size[self.preorder[starts]]
        covered_until = np.maximum.accumulate(np.append(0, starts + sizes))[:-1]
        is_outermost = starts >= covered_until
        return self.preorder[ranges(starts[is_outermost], sizes[is_outermost])]

    def ancestors(self, entities: Ints) -> Ints:
        """These entities and their ancestors, each once, parents before their children."""
        found = [ints()]
        level = np.unique(entities)
        while len(level := level[level != 0]):
            found.append(level)
            level = np.unique(self.parent[level])
        return np.unique(np.concatenate(found))  # a parent's id is lower than its children's

    def ancestry(self, entities: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Climb from all these entities at once: first themselves, then their parents, and so on.

        Each round gives the positions in `entities` that have not yet passed their provider, and
        the ancestor that each has reached.
        """
        positions = np.flatnonzero(entities)
        ancestors = entities[positions]
        while len(positions):
            yield positions, ancestors
            ancestors = self.parent[ancestors]
            has_parent = ancestors != 0
            positions = positions[has_parent]
            ancestors = ancestors[has_parent]

    def holds(self, top: int, entities: Ints) -> Mask:
        """For each entity, whether it is `top` or lies below it."""
        offset = self.position[entities] - self.position[top]
        is_inside: Mask = (offset >= 0) & (offset < self.size[top])
        return is_inside


def _levels(children: Groups) -> Iterator[Ints]:
    level = ints([0])
    while len(level := children.of(level)):
        yield level
