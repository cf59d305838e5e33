"""The picture that a set of choices gives. The same choices are in the page's URL."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from catalog.arrays import Ints, ints
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.explorer.layers import Datasets, Layer, Terms, Trace
from lineage.explorer.selection import MOST_CARDS, Neighbours, Selection, Side
from lineage.flows.links import Links
from lineage.flows.terms import mappings_of, meanings_of, terms_of

_MOST_SEEDS = 30
_MOST_TRACED_CARDS = 60


@dataclass(frozen=True)
class Choices:
    focus: int
    hops: int | None = 1  # none: all
    trace: int | None = None
    opened: tuple[Side, ...] = ()
    wanted: frozenset[int] = frozenset()
    indirect: bool | None = None  # none: only if there is nothing else
    business: bool | None = None  # none: if the focus is a term


class Picture:
    def __init__(self, reader: CatalogReader, choices: Choices) -> None:
        self.reader, self.choices = reader, choices
        focus = reader.require(choices.focus)
        self._inside = reader.descendants(ints([focus]))
        self._own_terms = np.intersect1d(mappings_of(reader).term, self._inside)
        is_business = len(self._own_terms) > 0 or reader.state.role[focus] == Role.TERM
        self.business = is_business if choices.business is None else choices.business
        self._follows_column = not self.business and reader.state.role[focus] == Role.FIELD
        self.all_seeds = self._seeds()
        picked = self.all_seeds[np.isin(self.all_seeds, list(choices.wanted))]
        self.seeds = list(dict.fromkeys([*self.all_seeds[:_MOST_SEEDS].tolist(), *picked.tolist()]))

        self.indirect = bool(choices.indirect)
        self.neighbours = self._base_neighbours()
        if choices.indirect is None and self._has_only_indirect_links():
            self.indirect = True
            self.neighbours = self._base_neighbours()
        self.trace, self.traced_neighbours = self._trace()
        self.selection = self._select()

    def _seeds(self) -> Ints:
        reader, focus = self.reader, ints([self.choices.focus])
        role = reader.state.role
        if self.business:
            terms = np.union1d(self._own_terms, terms_of(reader, self._inside))
            return terms if len(terms) else focus[reader.visible[focus]]
        if len(self._own_terms):
            return np.unique(reader.roll_up(meanings_of(reader, self._own_terms)))
        if role[focus[0]] != Role.CONTAINER and reader.visible[focus[0]]:
            return reader.roll_up(focus)
        units = self._inside[reader.roll_up(self._inside) == self._inside]
        for wanted in (Role.DATASET, Role.PROCESS, Role.FIELD):
            if (role[units] == wanted).any():
                return ints(units[role[units] == wanted])
        return focus[reader.visible[focus]]

    def _base_neighbours(self) -> Neighbours:
        layer: Layer = Terms(self.reader) if self.business else Datasets(self.reader)
        if self._follows_column:
            layer = Trace(self.reader, self.choices.focus, self.indirect)
        return Neighbours(self.reader, layer, self.indirect)

    def _has_only_indirect_links(self) -> bool:
        effects = self._seed_links().effect
        return len(effects) > 0 and bool((effects == Effect.INDIRECT).all())

    def _seed_links(self) -> Links:
        for upstream in (False, True):
            self.neighbours.fetch(self.seeds, upstream)
        sides = ((seed, upstream) for seed in self.seeds for upstream in (False, True))
        return Links.joined([Links.none(), *map(self.neighbours.all_links, sides)])

    def _trace(self) -> tuple[Trace | None, Neighbours | None]:
        column, layer = self.choices.trace, self.neighbours.layer
        if isinstance(layer, Trace) and column in (None, layer.column):
            return layer, self.neighbours
        if column is None or self.business:
            return None, None
        trace = Trace(self.reader, self.reader.require(column), self.indirect)
        return trace, Neighbours(self.reader, trace, self.indirect)

    def _select(self) -> Selection:
        selection = Selection(self.reader, dict.fromkeys(self.seeds), self.choices.wanted)
        selection.spread(self.neighbours, self.seeds, self.choices.hops, MOST_CARDS)
        waiting, traced = list(self.choices.opened), self.traced_neighbours
        for _ in range(2):  # a side may belong to a card that only the trace brings in
            for side in [side for side in waiting if side[0] in selection.cards]:
                # What someone asked for by hand gets room even in a full picture.
                selection.open(self.neighbours, side, most=2 * MOST_CARDS)
                waiting.remove(side)
            if self.trace and traced and traced is not self.neighbours:
                self._follow(selection, self.trace, traced)
                traced = None
        return selection

    def _follow(self, selection: Selection, trace: Trace, neighbours: Neighbours) -> None:
        """The trace has room of its own, and opens no side: other neighbours go on waiting."""
        card = int(self.reader.roll_up(ints([trace.column]))[0])
        along = Selection(self.reader, selection.cards, selection.wanted)
        along.cards[card] = None
        along.spread(neighbours, [card], None, len(selection.cards) + _MOST_TRACED_CARDS)

    @cached_property
    def sides(self) -> list[Side]:
        """Of every card. A script has sides only if the picture starts from it."""
        cards = [
            c for c in self.selection.cards if c in self.seeds or not self.selection.is_script(c)
        ]
        for upstream in (False, True):
            for neighbours in filter(None, (self.neighbours, self.traced_neighbours)):
                neighbours.fetch(cards, upstream)
        return [(card, upstream) for card in cards for upstream in (False, True)]

    @cached_property
    def cards(self) -> Ints:
        return ints(list(self.selection.cards))

    def waiting(self, side: Side) -> Ints:
        others = self.neighbours.of(side)
        return others[~np.isin(others, self.cards)]

    def waiting_seeds(self) -> Ints:
        return self.all_seeds[~np.isin(self.all_seeds, self.cards)]

    def left_out_as_indirect(self) -> int:
        """How many neighbours of the focus the switch for indirect edges would add."""
        links = self._seed_links()
        links = links[self.reader.visible[links.other]]
        strong = links.other[links.effect != Effect.INDIRECT]
        return 0 if self.indirect else len(np.setdiff1d(links.other, strong))

    def all_links(self) -> Links:
        """Among the cards, pointing downstream."""
        found = [Links.none()]
        for neighbours in filter(None, (self.neighbours, self.traced_neighbours)):
            found += [pointing_downstream(neighbours.links(s), upstream=s[1]) for s in self.sides]
        links = Links.joined(found)
        links = links[np.isin(links.origin, self.cards) & np.isin(links.other, self.cards)]
        return links.strongest()


def pointing_downstream(links: Links, *, upstream: bool) -> Links:
    return replace(links, origin=links.other, other=links.origin) if upstream else links
