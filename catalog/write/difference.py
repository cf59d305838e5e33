"""Comparing what a source said with what it says now."""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, distinct_rows, ints, mask_of, match_rows
from catalog.batch.properties import union
from catalog.models import Text
from catalog.snapshot.rows import ClaimRows, EdgeRows, VersionedRows
from catalog.write.texts import TextNumbering

R = TypeVar("R", bound=VersionedRows)
P = TypeVar("P", ClaimRows, EdgeRows)


@dataclass(frozen=True)
class Difference(Generic[R]):
    added: R
    changed_from: R
    changed_to: R
    removed: R

    @classmethod
    def of(cls, added: R, removed: R) -> "Difference[R]":
        return cls(added, added[:0], added[:0], removed)

    def __bool__(self) -> bool:
        return bool(len(self.added) or len(self.changed_to) or len(self.removed))

    @property
    def ending(self) -> Ints:
        return np.concatenate([self.changed_from.id, self.removed.id])

    @property
    def starting(self) -> R:
        return self.added.joined([self.added, self.changed_to])


def compare(stored: R, wanted: R, *, lapsing: Mask | bool = True) -> Difference[R]:
    """`lapsing` marks the stored rows that end unless they are wanted again."""
    match = match_rows(wanted.key(), stored.key())
    again = np.flatnonzero(match != NO_ROW)
    differs = np.zeros(len(again), np.bool_)
    for name, column in wanted.columns().items():
        if name != "id":
            differs |= column[again] != getattr(stored, name)[match[again]]
    return Difference(
        added=wanted[match == NO_ROW],
        changed_from=stored[match[again[differs]]],
        changed_to=wanted[again[differs]],
        removed=stored[lapsing & ~mask_of(match[again], len(stored))],
    )


@dataclass(frozen=True)
class Accumulator:
    """Folds the rows that a source keeps into the ones that a batch adds."""

    numbering: TextNumbering
    overwrite: bool  # an added row's properties stand in for the kept one's

    def claims(self, kept: ClaimRows, added: ClaimRows) -> ClaimRows:
        before, again = _earlier(kept, added)
        result = self._with_properties(added, before, again, Text.Kind.ENTITY_PROPERTIES)
        weaker = added.strength[again] < before.strength
        for name in ("strength", "type", "provider"):
            getattr(result, name)[again[weaker]] = getattr(before, name)[weaker]
        in_passing = weaker & (added.properties[again] == 0)  # such as a new column's table
        result.properties[again[in_passing]] = before.properties[in_passing]
        return result

    def edges(self, kept: EdgeRows, added: EdgeRows) -> EdgeRows:
        before, again = _earlier(kept, added)
        return self._with_properties(added, before, again, Text.Kind.EDGE_PROPERTIES)

    def _with_properties(self, added: P, before: P, again: Ints, kind: Text.Kind) -> P:
        new = added.properties[again]
        old = new if self.overwrite else before.properties
        together = np.where(new == 0, old, new)
        both = np.flatnonzero((old != 0) & (new != 0) & (old != new))
        first, pair = distinct_rows(old[both], new[both])
        sets = self.numbering.values(np.append(old[both], new[both]))
        unions = [union(sets[old[row]], sets[new[row]]) for row in both[first]]
        together[both] = self.numbering.ids(kind, unions)[pair]
        result = replace(added, **{name: ints(c).copy() for name, c in added.columns().items()})
        result.properties[again] = together
        return result


def _earlier(kept: R, added: R) -> tuple[R, Ints]:
    match = match_rows(added.key(), kept.key())
    again = np.flatnonzero(match != NO_ROW)
    return kept[match[again]], again
