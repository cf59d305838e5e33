"""Finds the coarse edges, which warn of everything below their ends.

An edge between two tables may carry any column to any other, unless it is complete or a *finer*
edge says better. A finer edge has the same kind, and joins the start or something below it to the
end or something below it, with at least one end strictly lower. A path through processes alone
counts as an edge. Where the coarse edge goes via a process, the finer one must too.
"""

from dataclasses import dataclass, replace

import numpy as np

from catalog.arrays import Groups, Ints, Mask, Rows, distinct_new_rows, mask_of, rows_among
from catalog.snapshot.tree import Tree


@dataclass(frozen=True)
class Flows(Rows):
    """The live DIRECT and FILTER edges."""

    edge: Ints  # its position among all the snapshot's edges
    start: Ints
    end: Ints
    kind: Ints
    via: Ints
    complete: Ints


@dataclass(frozen=True)
class _Paths(Rows):
    """Paths through processes alone, each of which may refine a candidate that starts at `top`."""

    top: Ints
    via: Ints  # a candidate's via process that the path went via or through, or 0
    end: Ints
    kind: Ints  # FILTER, the greater number, if any of its edges is
    from_below: Ints  # whether it starts below `top`, and not at it


def coarse_edges(tree: Tree, is_process: Mask, flows: Flows) -> Ints:
    """The rows of the flows that are not complete, have an end with parts, and no finer edge."""
    has_parts = tree.size > 1
    rows = np.flatnonzero((has_parts[flows.start] | has_parts[flows.end]) & (flows.complete == 0))
    if not len(rows):
        return rows
    candidates = flows[rows]
    paths = _PathSearch(tree, is_process, flows, candidates).all_paths()
    wanted = [candidates.start, candidates.via, candidates.end, candidates.kind]
    is_refined = np.zeros(len(rows), np.bool_)
    # Lift the end of each path a level at a time, and see which candidates it then equals.
    for height, (positions, ancestor) in enumerate(tree.ancestry(paths.end)):
        lifted = replace(paths[positions], end=ancestor)
        if height == 0:  # its end is no lower, so its start must be
            lifted = lifted[lifted.from_below == 1]
        is_refined |= rows_among(wanted, [lifted.top, lifted.via, lifted.end, lifted.kind])
    return rows[~is_refined]


@dataclass(frozen=True)
class _PathSearch:
    tree: Tree
    is_process: Mask
    flows: Flows
    candidates: Flows

    def all_paths(self) -> _Paths:
        """Lengthen the paths that end at a process, an edge at a time, until none is new."""
        flows_from = Groups.by(self.flows.start, len(self.tree))
        found = _Paths.none()
        frontier = self._single_edges()
        while len(frontier := distinct_new_rows(frontier, found)):
            found = _Paths.joined([found, frontier])
            at_process = frontier[self.is_process[frontier.end]]
            at_process = self._with_via(at_process, at_process.end)
            onward = self.flows[flows_from.of(at_process.end)]
            longer = at_process[
                np.arange(len(at_process)).repeat(flows_from.counts(at_process.end))
            ]
            longer = replace(longer, end=onward.end, kind=np.maximum(longer.kind, onward.kind))
            frontier = self._with_via(longer, onward.via)
        return found

    def _single_edges(self) -> _Paths:
        """A path for each flow, once for every candidate's start that it leaves from or below."""
        is_top = mask_of(self.candidates.start, len(self.tree))
        found = []
        for height, (positions, ancestor) in enumerate(self.tree.ancestry(self.flows.start)):
            at_top = is_top[ancestor]
            flows = self.flows[positions[at_top]]
            top = ancestor[at_top]
            paths = _Paths(
                top=top,
                via=np.zeros_like(top),
                end=flows.end,
                kind=flows.kind,
                from_below=np.full(len(top), height > 0, np.int32),
            )
            found.append(self._with_via(paths, flows.via))
        return _Paths.joined(found)

    def _with_via(self, paths: _Paths, process: Ints) -> _Paths:
        """Note that each path has passed a process, or 0 for none.

        A path gains a copy for each candidate whose via is that process or holds it.
        """
        copies = [paths]
        if self.candidates.via.any():
            wanted = [self.candidates.start, self.candidates.via]
            for positions, ancestor in self.tree.ancestry(np.where(paths.via == 0, process, 0)):
                is_wanted = rows_among([paths.top[positions], ancestor], wanted)
                copies.append(replace(paths[positions], via=ancestor)[is_wanted])
        return _Paths.joined(copies)
