"""Which cards are in the picture, and which wait behind a button or in a group."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from catalog.arrays import Ints, ints
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.explorer.layers import Layer
from lineage.flows.links import Links

MOST_CARDS = 200
MOST_NEIGHBOURS = 15

Side = tuple[int, bool]  # a card, and whether its upstream side is meant


@dataclass
class Neighbours:
    """A layer's links, fetched once for each side of a card."""

    reader: CatalogReader
    layer: Layer
    indirect: bool
    _known: dict[Side, Links] = field(default_factory=dict)

    def fetch(self, cards: list[int], upstream: bool) -> None:
        if new := [card for card in cards if (card, upstream) not in self._known]:
            links = self.layer.links(ints(new), upstream=upstream)  # sorted by origin
            starts, stops = (np.searchsorted(links.origin, new, side) for side in ("left", "right"))
            for card, start, stop in zip(new, starts, stops, strict=True):
                self._known[card, upstream] = links[start:stop]

    def all_links(self, side: Side) -> Links:
        self.fetch([side[0]], side[1])
        return self._known[side]

    def links(self, side: Side) -> Links:
        links = self.all_links(side)
        kept = self.reader.visible[links.other] & (
            self.indirect | (links.effect != Effect.INDIRECT)
        )
        return links[kept]

    def of(self, side: Side) -> Ints:
        """Strong effects first, and datasets before scripts that lead nowhere."""
        links = self.links(side)
        is_script = self.reader.state.role[links.other] == Role.PROCESS
        others = links.other[np.lexsort((links.other, -links.effect, is_script))]
        return others[np.sort(np.unique(others, return_index=True)[1])]

    def hidden(self, side: Side) -> int:
        others = self.all_links(side).other
        return len(np.unique(self.reader.state.rolls_up_to[others[~self.reader.visible[others]]]))


@dataclass
class Selection:
    reader: CatalogReader
    cards: dict[int, None]  # in the order in which they came
    wanted: frozenset[int]  # picked from a group, so past every limit
    opened: set[Side] = field(default_factory=set)
    _taken: dict[Side, int] = field(default_factory=lambda: defaultdict(int))

    def spread(self, neighbours: Neighbours, seeds: list[int], hops: int | None, most: int) -> None:
        """Both ways from the seeds, a hop at a time, so that neither side takes all the room."""
        frontiers = {False: seeds, True: seeds}
        visited = {upstream: set(seeds) for upstream in frontiers}
        hop = 0
        while any(frontiers.values()) and (hops is None or hop < hops):
            hop += 1
            for upstream, frontier in frontiers.items():
                neighbours.fetch(frontier, upstream)
                reached = [
                    c for card in frontier for c in self.open(neighbours, (card, upstream), most)
                ]
                new = [card for card in dict.fromkeys(reached) if card not in visited[upstream]]
                visited[upstream].update(new)
                frontiers[upstream] = [card for card in new if not self.is_script(card)]

    def open(self, neighbours: Neighbours, side: Side, most: int) -> list[int]:
        """Brings in as many of a side's neighbours as fit, and gives all that are in."""
        self.opened.add(side)
        others = neighbours.of(side)
        waiting = others[~np.isin(others, list(self.cards))]
        room = max(0, min(MOST_NEIGHBOURS - self._taken[side], most - len(self.cards)))
        room += room > 0 and len(waiting) == room + 1  # "1 more" would take the space of a card
        self._taken[side] += len(waiting[:room])
        self.cards |= dict.fromkeys(waiting[:room].tolist())
        self.cards |= dict.fromkeys(waiting[np.isin(waiting, list(self.wanted))].tolist())
        return list(others[np.isin(others, list(self.cards))].tolist())

    def is_script(self, card: int) -> bool:
        return bool(self.reader.state.role[card] == Role.PROCESS)
