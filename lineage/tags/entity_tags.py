"""The tags that one reader sees on entities."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ids, Ints, Mask, ints
from catalog.models import Tag
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from lineage.tags.propagation import Holding, Propagation, recent_spreads


@dataclass(frozen=True)
class HeldTag:
    tag: Tag
    holding: str

    def __str__(self) -> str:
        return (
            self.tag.name
            if self.holding == "own"
            else f"{self.tag} ({self.holding.replace('_', ' ')})"
        )


@dataclass(frozen=True)
class EntityTags:
    """The tags that one reader sees."""

    reader: CatalogReader
    tags: TagTree
    spreads: Propagation

    def kinds_in_use(self, tag: int) -> list[int]:
        return [kind for kind in self.tags.family(tag) if kind in self.spreads.of_tag]

    def holders(self, tag: int, *holdings: Holding) -> Ints:
        """Of the tag or any kind of it, before the gate."""
        found = (self.spreads.holders(kind, h) for kind in self.kinds_in_use(tag) for h in holdings)
        is_holder = np.zeros(len(self.reader.visible), np.bool_)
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

    def marks(self, entities: Ids) -> dict[int, list[HeldTag]]:
        """Each tag once, as the entity holds it most surely. A dataset's columns count apart."""
        found: dict[int, list[HeldTag]] = {entity: [] for entity in ints(entities).tolist()}
        entities = ints(list(found))
        bits = self.spreads.bits[:, :, entities] * self.reader.visible[entities]
        held = np.unpackbits(bits, axis=1, count=len(self.spreads.in_use), bitorder="little")
        surest, holdings = held.argmax(axis=0), Holding.words()
        places, rows = np.nonzero(held.any(axis=0))
        order = np.argsort(surest[places, rows], kind="stable")
        places, rows = places[order], rows[order]
        for place, entity, holding in zip(
            places.tolist(), entities[rows].tolist(), surest[places, rows].tolist(), strict=True
        ):
            found[entity].append(
                HeldTag(self.tags.by_id[self.spreads.in_use[place]], holdings[holding])
            )
        return found


def entity_tags_of(reader: CatalogReader) -> EntityTags:
    tags = TagTree.load(reader.revision)
    return EntityTags(reader, tags, recent_spreads.get(reader.snapshot, tags))
