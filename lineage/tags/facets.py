"""Tags as filters and counts in search."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Mask
from catalog.read.gate import Gate
from lineage.tags.entity_tags import EntityTags
from lineage.tags.holders import Holding


@dataclass(frozen=True)
class TagFacet:
    """A search facet over the tags that entities hold in certain ways. A tag's kinds count."""

    entity_tags: EntityTags
    holdings: tuple[Holding, ...]
    title: str = ""

    def counts(self, gate: Gate, entities: Ints) -> list[tuple[str, int]]:
        bits = self._bits_of(entities)
        bits = bits.compress(bits.any(axis=0), axis=1)  # most entities have no tag
        if not bits.size:
            return []
        counts = []
        for tag in self.entity_tags.tags.by_id.values():
            count = int(np.count_nonzero(self.entity_tags.has(bits, tag.pk)))
            if count:
                counts.append((tag.name, count))
        return sorted(counts, key=lambda name_and_count: -name_and_count[1])

    def keeps(self, gate: Gate, entities: Ints, values: list[str]) -> Mask:
        bits = self._bits_of(entities)
        is_kept = np.zeros(len(entities), np.bool_)
        for name in values:
            if tag := self.entity_tags.tags.find(name):
                is_kept |= self.entity_tags.has(bits, tag.pk)
        return is_kept

    def _bits_of(self, entities: Ints) -> Ints:
        by_holding = [self.entity_tags.bits_of(entities, holding) for holding in self.holdings]
        bits: Ints = np.bitwise_or.reduce(by_holding)
        return bits
