"""Which edges warn of everything below their ends, because no finer edge says better."""

from dataclasses import dataclass, replace

import numpy as np

from catalog.arrays import NO_ROW, Groups, Ints, Rows, ints, match_rows, unseen
from catalog.snapshot.tree import Tree


@dataclass(frozen=True)
class Flows(Rows):
    """The DIRECT and FILTER edges that count."""

    edge: Ints
    start: Ints
    end: Ints
    kind: Ints
    via: Ints
    complete: Ints


@dataclass(frozen=True)
class _Links(Rows):
    """Paths through processes alone that leave `top` or something below it."""

    top: Ints
    witness: Ints  # a process that the path went via or through, or 0
    end: Ints
    kind: Ints  # FILTER, the greater number, if any of its edges is
    from_below: Ints


def unrefined(tree: Tree, is_process: Ints, flows: Flows) -> Ints:
    """The rows of the flows that are not complete, have an end with parts, and no finer edge."""
    has_parts = tree.size > 1
    rows = np.flatnonzero((has_parts[flows.start] | has_parts[flows.end]) & (flows.complete == 0))
    if not len(rows):
        return rows
    coarse = flows[rows]
    links = _Search(tree, is_process, flows, coarse).links()
    wanted = [coarse.start, coarse.via, coarse.end, coarse.kind]
    refined = np.zeros(len(rows), np.bool_)
    for height, (places, above) in enumerate(tree.ancestry(links.end)):
        finer = replace(links[places], end=above)
        if height == 0:
            finer = finer[finer.from_below == 1]
        refined |= match_rows(wanted, [finer.top, finer.witness, finer.end, finer.kind]) != NO_ROW
    return rows[~refined]


@dataclass(frozen=True)
class _Search:
    tree: Tree
    is_process: Ints
    flows: Flows
    coarse: Flows

    def links(self) -> _Links:
        out = Groups.by(self.flows.start, len(self.tree))
        found, frontier = _Links(*[ints()] * 5), self._first_links()
        while len(frontier := unseen(frontier, found)):
            found = _Links.joined([found, frontier])
            going_on = frontier[self.is_process[frontier.end]]
            going_on = self._witnessed(going_on, going_on.end)
            onward = self.flows[out.of(going_on.end)]
            longer = going_on[np.arange(len(going_on)).repeat(out.counts(going_on.end))]
            longer = replace(longer, end=onward.end, kind=np.maximum(longer.kind, onward.kind))
            frontier = self._witnessed(longer, onward.via)
        return found

    def _first_links(self) -> _Links:
        is_top = np.zeros(len(self.tree), np.bool_)
        is_top[self.coarse.start] = True
        links = []
        for height, (places, above) in enumerate(self.tree.ancestry(self.flows.start)):
            flows, top = self.flows[places[is_top[above]]], above[is_top[above]]
            from_below = np.full(len(top), height > 0, np.int32)
            first = _Links(top, np.zeros_like(top), flows.end, flows.kind, from_below)
            links.append(self._witnessed(first, flows.via))
        return _Links.joined(links)

    def _witnessed(self, links: _Links, process: Ints) -> _Links:
        """The links, and a copy for each coarse edge whose via is this process or holds it."""
        copies = [links]
        if self.coarse.via.any():
            for places, above in self.tree.ancestry(np.where(links.witness == 0, process, 0)):
                asked = match_rows([links.top[places], above], [self.coarse.start, self.coarse.via])
                copies.append(replace(links[places], witness=above)[asked != NO_ROW])
        return _Links.joined(copies)
