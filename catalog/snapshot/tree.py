"""The entity tree as arrays. Entity 0 is the parent of the providers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from catalog.arrays import Groups, Ints, Mask, ints, ranges


@dataclass(frozen=True)
class Tree:
    parent: Ints
    children: Groups
    preorder: Ints  # an entity, then all below it
    position: Ints  # of each entity in `preorder`
    size: Ints  # of each entity's subtree, itself included

    @classmethod
    def of(cls, parent: Ints) -> Self:
        count = len(parent)
        grouped = Groups.by(parent[1:], count)
        children = Groups(grouped.offsets, grouped.rows + 1)
        levels = list(_levels(children))
        size = np.ones(count, np.int32)
        for level in reversed(levels):
            np.add.at(size, parent[level], size[level])
        position = np.zeros(count, np.int32)
        for level in levels:
            before = np.cumsum(size[level]) - size[level]
            eldest = np.diff(parent[level], prepend=-1) != 0
            before -= np.maximum.accumulate(np.where(eldest, before, 0))
            position[level] = position[parent[level]] + 1 + before
        preorder = np.empty(count, np.int32)
        preorder[position] = np.arange(count, dtype=np.int32)
        return cls(parent, children, preorder, position, size)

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
        outermost = starts >= covered_until
        return self.preorder[ranges(starts[outermost], sizes[outermost])]

    def ancestors(self, entities: Ints) -> Ints:
        """These entities and their ancestors, each once, parents before their children."""
        found, level = [ints()], np.unique(entities)
        while len(level := level[level != 0]):
            found.append(level)
            level = np.unique(self.parent[level])
        return np.unique(np.concatenate(found))  # a parent's id is lower than its children's

    def ancestry(self, entities: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Places in `entities` paired with each entity itself, then its parent, and so on."""
        places = np.flatnonzero(entities)
        above = entities[places]
        while len(places):
            yield places, above
            above = self.parent[above]
            places, above = places[above != 0], above[above != 0]

    def holds(self, top: int, entities: Ints) -> Mask:
        offset = self.position[entities] - self.position[top]
        inside: Mask = (offset >= 0) & (offset < self.size[top])
        return inside


def _levels(children: Groups) -> Iterator[Ints]:
    level = ints([0])
    while len(level := children.of(level)):
        yield level
