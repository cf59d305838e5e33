"""The tags that one reader sees on entities."""

from dataclasses import dataclass

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, Mask, ints
from catalog.models import Tag
from catalog.tags.definitions import TagTree
from lineage.tags.spreads import Holding, Spreads, recent_spreads


@dataclass(frozen=True)
class Mark:
    tag: Tag
    holding: str

    def __str__(self) -> str:
        return (
            self.tag.name
            if self.holding == "own"
            else f"{self.tag} ({self.holding.replace('_', ' ')})"
        )


@dataclass(frozen=True)
class Tagging:
    """The tags that one reader sees."""

    view: View
    tags: TagTree
    spreads: Spreads

    def kinds_in_use(self, tag: int) -> list[int]:
        return [kind for kind in self.tags.family(tag) if kind in self.spreads.of_tag]

    def holders(self, tag: int, *holdings: Holding) -> Ints:
        """Of the tag or any kind of it, before the gate."""
        found = (self.spreads.holders(kind, h) for kind in self.kinds_in_use(tag) for h in holdings)
        is_holder = np.zeros(len(self.view.visible), np.bool_)
        for entities in found:
            is_holder[entities] = True
        return np.flatnonzero(is_holder)

    def has(self, bits: Ints, tag: int) -> Mask:
        """`bits` comes from `bits_of`. Kinds of the tag count."""
        found = np.zeros(bits.shape[1], np.bool_)
        for place in map(self.spreads.in_use.index, self.kinds_in_use(tag)):
            found |= bits[place // 8] & (1 << place % 8) != 0
        return found

    def bits_of(self, entities: Ints, holding: Holding) -> Ints:
        bits: Ints = self.spreads.bits[holding].take(entities, axis=1)
        return bits

    def marks(self, entities: Ints) -> dict[int, list[Mark]]:
        """Each tag once, as the entity holds it most surely. A dataset's columns count apart."""
        found: dict[int, list[Mark]] = {entity: [] for entity in entities.tolist()}
        entities = ints(list(found))
        bits = self.spreads.bits[:, :, entities] * self.view.visible[entities]
        held = np.unpackbits(bits, axis=1, count=len(self.spreads.in_use), bitorder="little")
        surest, holdings = held.argmax(axis=0), Holding.words()
        places, rows = np.nonzero(held.any(axis=0))
        order = np.argsort(surest[places, rows], kind="stable")
        places, rows = places[order], rows[order]
        for place, entity, holding in zip(
            places.tolist(), entities[rows].tolist(), surest[places, rows].tolist(), strict=True
        ):
            found[entity].append(
                Mark(self.tags.by_id[self.spreads.in_use[place]], holdings[holding])
            )
        return found


def tagging_of(view: View) -> Tagging:
    tags = TagTree.load(view.snapshot.revision)
    return Tagging(view, tags, recent_spreads.get(view.snapshot, tags))
