"""Links: where an edge, or a path through processes alone, joins two columns or datasets.

Scanners rename every statement whose line moves. That changes many edges, and no link.
"""

from dataclasses import dataclass, replace

import numpy as np

from catalog.arrays import Groups, Ints, Rows, unseen
from catalog.snapshot.state import State
from catalog.vocabulary import EdgeKind, Role


@dataclass(frozen=True)
class Pairs(Rows):
    start: Ints
    end: Ints
    kind: Ints


def counted_pairs(state: State) -> Pairs:
    edges = state.rows.edges
    return Pairs(edges.start, edges.end, edges.kind)[state.edge_is_live]


class LinkFinder:
    def __init__(self, state: State, size: int) -> None:
        """`size` covers the entities of both states that are compared."""
        pairs = counted_pairs(state)
        self._flows, self._size = pairs[pairs.kind <= EdgeKind.FILTER], size
        self._is_process = np.zeros(size, np.bool_)
        self._is_process[: len(state.role)] = state.role == Role.PROCESS

    def starts_above(self, entities: Ints) -> Ints:
        """The entities from which a link could pass through these, or start at them."""
        into = Groups.by(self._flows.end, self._size)
        seen, frontier = np.zeros(self._size, np.bool_), np.unique(entities)
        while len(frontier):
            seen[frontier] = True
            frontier = self._flows.start[into.of(frontier[self._is_process[frontier]])]
            frontier = np.unique(frontier[~seen[frontier]])
        return np.flatnonzero(seen & ~self._is_process)

    def links_from(self, starts: Ints) -> Pairs:
        """A link is FILTER, the greater number, if any of its edges is."""
        out = Groups.by(self._flows.start, self._size)
        found, frontier = Pairs.none(), self._flows[out.of(starts[~self._is_process[starts]])]
        while len(frontier := unseen(frontier, found)):
            found = Pairs.joined([found, frontier])
            going_on = frontier[self._is_process[frontier.end]]
            onward = self._flows[out.of(going_on.end)]
            longer = going_on[np.arange(len(going_on)).repeat(out.counts(going_on.end))]
            frontier = replace(longer, end=onward.end, kind=np.maximum(longer.kind, onward.kind))
        return found[~self._is_process[found.end]]
