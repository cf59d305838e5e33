"""The difference between two views, as arrays. Each side passes its own gate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from catalog.arrays import Ints, Mask, Rows, ints, mask_of, padded, rows_among, unseen
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.state import State
from catalog.vocabulary import EdgeKind
from lineage.diff.links import LinkFinder, Pairs, counted_pairs
from lineage.tags.propagation import Holding, Propagation

T = TypeVar("T", Ints, Pairs, "Held")


@dataclass(frozen=True)
class Held(Rows):
    entity: Ints
    tag: Ints


@dataclass(frozen=True)
class Sides(Generic[T]):
    added: T
    removed: T
    hidden: int


@dataclass(frozen=True)
class Comparison:
    before: CatalogReader
    after: CatalogReader
    within: int | None = None  # only what touches this entity, or lies below it

    @cached_property
    def size(self) -> int:
        return max(len(self.before.visible), len(self.after.visible))

    @cached_property
    def _asked(self) -> Mask:
        if self.within is None:
            return np.ones(self.size, np.bool_)
        later = max(self.before, self.after, key=lambda reader: len(reader.visible))
        return mask_of(
            later.state.tree.descendants(ints([later.with_vanished().require(self.within)])),
            self.size,
        )

    def _shown(self, reader: CatalogReader, *columns: Ints) -> Mask:
        visible = padded(reader.visible, self.size)
        shown: Mask = np.logical_and.reduce([visible[column] for column in columns])
        return shown

    def _living(self, state: State) -> Mask:
        """Without providers."""
        return padded(state.alive & (state.tree.parent != 0), self.size) & self._asked

    @cached_property
    def entities(self) -> Sides[Ints]:
        was, now = self._living(self.before.state), self._living(self.after.state)
        added, removed = np.flatnonzero(now & ~was), np.flatnonzero(was & ~now)
        shown = added[self._shown(self.after, added)], removed[self._shown(self.before, removed)]
        return Sides(*shown, len(added) + len(removed) - sum(map(len, shown)))

    @cached_property
    def changed(self) -> Ints:
        """Those that live in both, with another type, provider or properties."""
        old, new = self.before.state, self.after.state
        touched = np.zeros(self.size, np.bool_)
        for these, those in (
            (old.rows.claims, new.rows.claims),
            (new.rows.claims, old.rows.claims),
        ):
            touched[these.entity[~np.isin(these.id, those.id)]] = True
        both = np.flatnonzero(touched & self._living(old) & self._living(new))
        both = both[self._shown(self.before, both) & self._shown(self.after, both)]
        numbers: dict[str, int] = {}
        sets = [
            ints([numbers.setdefault(text, len(numbers)) for text in found.texts])[found.of_entity]
            for found in (reader.snapshot.properties(both) for reader in (self.before, self.after))
        ]
        differs = (old.type[both] != new.type[both]) | (old.provider[both] != new.provider[both])
        return ints(both[differs | (sets[0] != sets[1])])

    @cached_property
    def _all_edges(self) -> tuple[Pairs, Pairs]:
        old, new = counted_pairs(self.before.state), counted_pairs(self.after.state)
        return unseen(new, old), unseen(old, new)

    @cached_property
    def edges(self) -> Sides[Pairs]:
        return self._gated(*self._all_edges)

    @cached_property
    def links(self) -> Sides[Pairs]:
        """A rename changes none."""
        changed = Pairs.joined(self._all_edges)
        changed = changed[changed.kind <= EdgeKind.FILTER]
        if not len(changed):
            return Sides(changed, changed, 0)
        finders = [LinkFinder(reader.state, self.size) for reader in (self.before, self.after)]
        starts = np.union1d(*(finder.starts_above(changed.start) for finder in finders))
        old, new = (finder.links_from(starts) for finder in finders)
        redirects = Redirects.load(max(v.snapshot.revision for v in (self.before, self.after)))
        return self._gated(_not_among(new, old, redirects), _not_among(old, new, redirects))

    def _gated(self, added: Pairs, removed: Pairs) -> Sides[Pairs]:
        shown, hidden = [], 0
        for reader, pairs in ((self.after, added), (self.before, removed)):
            pairs = pairs[self._asked[pairs.start] | self._asked[pairs.end]]
            shown.append(pairs[self._shown(reader, pairs.start, pairs.end)])
            hidden += len(pairs) - len(shown[-1])
        return Sides(shown[0], shown[1], hidden)

    @cached_property
    def spreads(self) -> list[Propagation]:
        return [
            Propagation(reader.snapshot, TagTree.load(reader.revision), None)
            for reader in (self.before, self.after)
        ]

    def tags(self, *holdings: Holding) -> Sides[Held]:
        old, new = (_held(spreads, holdings) for spreads in self.spreads)
        shown, hidden = [], 0
        for reader, held in ((self.after, unseen(new, old)), (self.before, unseen(old, new))):
            held = held[self._asked[held.entity]]
            shown.append(held[self._shown(reader, held.entity)])
            hidden += len(held) - len(shown[-1])
        return Sides(shown[0], shown[1], hidden)


def comparison_of(
    before: CatalogReader, after: CatalogReader, within: str | None = None
) -> Comparison:
    later = max(after, before, key=lambda reader: reader.revision)
    return Comparison(before, after, later.resolve(within, or_vanished=True) if within else None)


def _not_among(these: Pairs, those: Pairs, redirects: Redirects) -> Pairs:
    def key(pairs: Pairs) -> list[Ints]:
        return [redirects.follow(pairs.start), redirects.follow(pairs.end), pairs.kind]

    return these[~rows_among(key(these), key(those))]


def _held(spreads: Propagation, holdings: tuple[Holding, ...]) -> Held:
    found = [Held.none()]
    for tag in spreads.in_use:
        entities = np.concatenate([spreads.holders(tag, holding) for holding in holdings])
        found.append(Held(entities, np.full(len(entities), tag)))
    return Held.joined(found)
