"""Three ways to ask what lies next to a card: by dataset, along one column, and by term."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from catalog.arrays import Ints, Mask, ints, mask_of, match_rows, ranges
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.flows.graphs import graph_of
from lineage.flows.links import Links, one_hop
from lineage.flows.terms import Mappings, mappings_of
from lineage.graph.closure import Reached, Walk, reached_by, with_own_helpers
from lineage.graph.steps import Adjacency


class Layer(Protocol):
    def links(self, cards: Ints, *, upstream: bool) -> Links:
        """From each of these cards to the cards one hop away."""


def _is_not_indirect(steps: Adjacency, rows: Ints) -> Mask:
    return np.not_equal(steps.effect[rows], Effect.INDIRECT)


def _as_cards(reader: CatalogReader, links: Links) -> Links:
    return replace(links, other=reader.roll_up(links.other)).strongest()


@dataclass(frozen=True)
class Datasets:
    reader: CatalogReader

    def links(self, cards: Ints, *, upstream: bool) -> Links:
        tree, role = self.reader.state.tree, self.reader.state.role
        # An edge may end at a schema. That card stands for the schema alone, not for its tables.
        sizes = np.where(role[cards] == Role.CONTAINER, 1, tree.size[cards])
        origin, nodes = [cards.repeat(sizes)], [tree.preorder[ranges(tree.position[cards], sizes)]]
        for script in cards[role[cards] == Role.PROCESS]:
            inside = tree.descendants(ints([script]))
            nodes.append(with_own_helpers(graph_of(self.reader.snapshot), inside)[len(inside) :])
            origin.append(np.full(len(nodes[-1]), script))
        found = one_hop(
            self.reader, np.concatenate(origin), np.concatenate(nodes), upstream=upstream
        )
        return _as_cards(self.reader, found)


@dataclass(frozen=True)
class Trace:
    """Only what one column reaches, and what reaches it."""

    reader: CatalogReader
    column: int
    indirect: bool

    @cached_property
    def _sides(self) -> dict[bool, Reached]:
        graph, starts = graph_of(self.reader.snapshot), self.reader.descendants(ints([self.column]))
        own = Reached(starts, np.full(len(starts), Effect.DIRECT, np.int8), starts * 0)
        sides = {}
        for upstream in (False, True):
            passable = None if self.indirect else _is_not_indirect
            reached = reached_by(Walk(graph, starts, upstream=upstream, passable=passable))
            kept = self.reader.visible[reached.entity] & graph.is_stop[reached.entity]
            sides[upstream] = Reached.joined([own, reached[np.flatnonzero(kept)]])
        return sides

    @cached_property
    def _cards(self) -> dict[bool, Ints]:
        return {side: self.reader.roll_up(reached.entity) for side, reached in self._sides.items()}

    def columns_in(self, cards: Ints, *, upstream: bool) -> Reached:
        is_inside = mask_of(cards, len(self.reader.visible))[self._cards[upstream]]
        return self._sides[upstream][np.flatnonzero(is_inside)]

    def card_count(self) -> int:
        cards = np.concatenate(list(self._cards.values()))
        return int(np.count_nonzero(mask_of(cards, len(self.reader.visible))))

    def column_links(self, cards: Ints, *, upstream: bool) -> Links:
        """A link's effect is that of the whole way from the traced column."""
        columns = self.columns_in(cards, upstream=upstream)
        links = one_hop(self.reader, columns.entity, columns.entity, upstream=upstream).strongest()
        so_far = columns.effect[match_rows([links.origin], [columns.entity])]
        return replace(links, effect=np.minimum(links.effect, so_far))

    def links(self, cards: Ints, *, upstream: bool) -> Links:
        found = self.column_links(cards, upstream=upstream)
        return _as_cards(self.reader, replace(found, origin=self.reader.roll_up(found.origin)))


@dataclass(frozen=True)
class Terms:
    """One term leads to another if its columns reach the other's before any third term's."""

    reader: CatalogReader

    @cached_property
    def _mappings(self) -> Mappings:
        return mappings_of(self.reader)

    @cached_property
    def _is_mapped(self) -> Mask:
        nodes = len(graph_of(self.reader.snapshot).is_stop)
        return mask_of(self.reader.state.tree.descendants(self._mappings.mapped), nodes)

    def links(self, cards: Ints, *, upstream: bool) -> Links:
        graph = replace(graph_of(self.reader.snapshot), is_stop=self._is_mapped)
        mappings, tree, found = self._mappings, self.reader.state.tree, [Links.none()]
        for card in cards.tolist():
            starts = tree.descendants(np.append(mappings.mapped[mappings.term == card], card))
            reached = reached_by(Walk(graph, starts, upstream=upstream, most_hops=1))
            reached = reached[self._is_mapped[reached.entity]]
            effect_at = np.zeros(len(tree), np.int8)
            for places, above in tree.ancestry(reached.entity):
                np.maximum.at(effect_at, above, reached.effect[places])
            effect = effect_at[mappings.mapped]
            terms = mappings.term[effect != 0]
            found.append(Links(np.full_like(terms, card), terms * 0, terms, effect[effect != 0]))
        return Links.joined(found).strongest()
