"""Every tag's spread at one revision, derived once for all readers, and kept in memory."""

import threading
from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from catalog.arrays import Ints, Rows, ints
from catalog.database.bulk import read_rows
from catalog.models import Assignment, Block
from catalog.models.history import valid_at
from catalog.read.tags import TagTree
from catalog.snapshot.loader import Snapshot
from catalog.vocabulary import Code, Role
from lineage.tags.flow import Blocks, Spread, spread_from


class Holding(Code):
    """How an entity has a tag, surest first."""

    OWN = 0
    INHERITED = 1
    CONTAINS = 2  # a dataset, in one of its columns
    MAY_HOLD = 3


@dataclass(frozen=True)
class Assignments(Rows):
    entity: Ints
    tag: Ints
    propagates: Ints


def counting_assignments(snapshot: Snapshot) -> Q:
    """Outside its validity period an assignment neither shows nor flows."""
    has_begun = Q(valid_from=None) | Q(valid_from__lte=snapshot.day)
    return (
        valid_at(snapshot.revision)
        & has_begun
        & (Q(valid_until=None) | Q(valid_until__gte=snapshot.day))
    )


class Propagation:
    """The part that does not depend on a tag's name or colour, shared between requests."""

    def __init__(self, snapshot: Snapshot, tags: TagTree, earlier: "Propagation | None") -> None:
        self.snapshot, self._tags = snapshot, tags
        alive = snapshot.state.alive
        assignments = read_rows(
            Assignment.objects.filter(counting_assignments(snapshot)), Assignments
        )
        self.assignments = assignments[alive[assignments.entity]]
        blocks = read_rows(Block.objects.filter(valid_at(snapshot.revision)), Blocks)
        self.blocks = blocks[alive[blocks.entity]]
        self.in_use = [tag for tag in np.unique(self.assignments.tag).tolist() if tag in tags.by_id]

        # Only a tag whose origins or blocks changed flows again.
        reusable = earlier._by_inputs if earlier and earlier.snapshot.key == snapshot.key else {}
        self._by_inputs: dict[tuple[bytes, bytes], Spread] = {}
        self.bits: Ints
        self.of_tag: dict[int, Spread] = {}
        for tag in self.in_use:
            origins, blocks = self.origins(tag), self.blocks_of(tag)
            key = (
                origins.tobytes(),
                np.array([blocks.entity, blocks.start, blocks.origin]).tobytes(),
            )
            self.of_tag[tag] = self._by_inputs[key] = reusable.get(key) or spread_from(
                snapshot, origins, blocks
            )
        self.bits = self._bits(
            earlier if reusable and earlier and earlier.in_use == self.in_use else None
        )

    def own(self, tag: int) -> Ints:
        return np.unique(self.assignments.entity[self.assignments.tag == tag])

    def origins(self, tag: int) -> Ints:
        flowing = (self.assignments.tag == tag) & (self.assignments.propagates == 1)
        return np.unique(self.assignments.entity[flowing])

    def blocks_of(self, tag: int) -> Blocks:
        """A block of PII stops its kinds too."""
        return self.blocks[np.isin(self.blocks.tag, [0, *self._tags.ancestors(tag)])]

    def holders(self, tag: int, holding: Holding) -> Ints:
        """May repeat an entity. Who sees a dataset sees its columns, so CONTAINS leaks nothing."""
        spread, state = self.of_tag[tag], self.snapshot.state
        if holding == Holding.CONTAINS:
            entities = np.append(self.own(tag), spread.inherited)
            return ints(state.rolls_up_to[entities[state.role[entities] == Role.FIELD]])
        if holding == Holding.OWN:
            return self.own(tag)
        return spread.inherited if holding == Holding.INHERITED else spread.may_hold

    def _bits(self, earlier: "Propagation | None") -> Ints:
        """Indexed by holding, byte and entity: a bit for each tag in use."""
        shape = (len(Holding), -(-len(self.in_use) // 8), len(self.snapshot.state.alive))
        bits: Ints = earlier.bits.copy() if earlier else np.zeros(shape, np.uint8)
        for place, tag in enumerate(self.in_use):
            if earlier:
                if earlier.of_tag[tag] is self.of_tag[tag] and np.array_equal(
                    earlier.own(tag), self.own(tag)
                ):
                    continue
                bits[:, place // 8] &= 255 - (1 << place % 8)
            for holding in Holding:
                bits[holding, place // 8][self.holders(tag, holding)] |= 1 << place % 8
        return bits


class _Recent:
    """The spreads of the last revisions asked for: usually today's, and one from the past."""

    def __init__(self) -> None:
        self._kept: dict[object, Propagation] = {}
        self._building = threading.Lock()

    def get(self, snapshot: Snapshot, tags: TagTree) -> Propagation:
        parents = tuple((tag.pk, tag.parent_id) for tag in tags.by_id.values())
        key = (snapshot.revision_key, snapshot.key, snapshot.day, parents)
        if found := self._kept.get(key):
            found.snapshot = snapshot  # an equal one, which may no longer be a mapped file
            return found
        with self._building:
            if key not in self._kept:
                last = list(self._kept.items())[-1:]
                self._kept = dict(
                    [*last, (key, Propagation(snapshot, tags, last[0][1] if last else None))]
                )
            return self._kept[key]


recent_spreads = _Recent()
