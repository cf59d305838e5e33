"""Tags as filters and counts in search."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Mask
from catalog.read.gate import Gate
from lineage.tags.entity_tags import EntityTags
from lineage.tags.propagation import Holding


@dataclass(frozen=True)
class TagFacet:
    tagging: EntityTags
    holdings: tuple[Holding, ...]
    title: str = ""

    def _bits(self, entities: Ints) -> Ints:
        bits: Ints = np.bitwise_or.reduce(
            [self.tagging.bits_of(entities, h) for h in self.holdings]
        )
        return bits

    def counts(self, gate: Gate, entities: Ints) -> list[tuple[str, int]]:
        bits = self._bits(entities)
        bits = bits.compress(bits.any(axis=0), axis=1)
        found = [
            (tag.name, int(np.count_nonzero(self.tagging.has(bits, tag.pk))))
            for tag in (self.tagging.tags.by_id.values() if bits.size else ())
        ]
        return sorted((share for share in found if share[1]), key=lambda share: -share[1])

    def keeps(self, gate: Gate, entities: Ints, values: list[str]) -> Mask:
        bits, kept = self._bits(entities), np.zeros(len(entities), np.bool_)
        for tag in filter(None, map(self.tagging.tags.find, values)):
            kept |= self.tagging.has(bits, tag.pk)
        return kept
