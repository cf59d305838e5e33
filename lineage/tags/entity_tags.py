"""The tags that one user sees on entities."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ids, Ints, Mask, ints
from catalog.models import Tag
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from lineage.tags.holders import Holding, Propagation, propagation_of


@dataclass(frozen=True)
class HeldTag:
    """A tag that an entity has, and how it has it."""

    tag: Tag
    holding: str  # the word of a `Holding`

    def __str__(self) -> str:
        if self.holding == Holding.OWN.word:
            return self.tag.name
        return f"{self.tag} ({self.holding.replace('_', ' ')})"


@dataclass(frozen=True)
class EntityTags:
    """A reader, with the tags that exist at its revision and where they flow."""

    reader: CatalogReader
    tags: TagTree
    propagation: Propagation

    def kinds_in_use(self, tag: int) -> list[int]:
        """Those of the tag and its kinds that are assigned to some entity."""
        return [kind for kind in self.tags.family(tag) if kind in self.propagation.of_tag]

    def holders(self, tag: int, *holdings: Holding) -> Ints:
        """All that hold the tag or a kind of it in one of these ways, hidden entities included."""
        is_holder = np.zeros(len(self.reader.visible), np.bool_)
        for kind in self.kinds_in_use(tag):
            for holding in holdings:
                is_holder[self.propagation.holders(kind, holding)] = True
        return np.flatnonzero(is_holder)

    def bits_of(self, entities: Ints, holding: Holding) -> Ints:
        """The tags that these entities hold in this way, in the form that `has` takes."""
        bits: Ints = self.propagation.bits[holding].take(entities, axis=1)
        return bits

    def has(self, bits: Ints, tag: int) -> Mask:
        """For each entity given to `bits_of`, whether it holds the tag or a kind of it."""
        found = np.zeros(bits.shape[1], np.bool_)
        for kind in self.kinds_in_use(tag):
            byte, bit = self.propagation.bit_of(kind)
            found |= (bits[byte] & bit) != 0
        return found

    def held_by(self, entities: Ids) -> dict[int, list[HeldTag]]:
        """Each entity's tags, surest first, and each tag once. A hidden entity has none."""
        held: dict[int, list[HeldTag]] = {entity: [] for entity in ints(entities).tolist()}
        distinct = ints(list(held))
        in_use = self.propagation.in_use
        bits = self.propagation.bits[:, :, distinct] * self.reader.visible[distinct]
        # Indexed by holding, position in `in_use` and position in `distinct`.
        is_held = np.unpackbits(bits, axis=1, count=len(in_use), bitorder="little")
        tag_positions, entity_positions = np.nonzero(is_held.any(axis=0))
        holdings = is_held.argmax(axis=0)[tag_positions, entity_positions]

        surest_first = np.argsort(holdings, kind="stable")
        rows = zip(
            distinct[entity_positions[surest_first]].tolist(),
            tag_positions[surest_first].tolist(),
            holdings[surest_first].tolist(),
            strict=True,
        )
        words = Holding.words()
        for entity, tag_position, holding in rows:
            held[entity].append(HeldTag(self.tags.by_id[in_use[tag_position]], words[holding]))
        return held


def entity_tags_of(reader: CatalogReader) -> EntityTags:
    tags = TagTree.load(reader.revision)
    return EntityTags(reader, tags, propagation_of(reader.snapshot, tags))
