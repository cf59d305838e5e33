"""Finds the groups of nodes that all lead to each other."""

import numpy as np

from catalog.arrays import Groups, Ints, Mask, ints


def cycles_in(start: Ints, end: Ints, size: int) -> list[Ints]:
    """The nodes of each cycle among these edges, whose ends are all below `size`.

    Arrays first peel off all that no cycle feeds, and then all that feeds no cycle. networkx,
    which is slow on a whole catalog, gets the little that is left.
    """
    import networkx as nx

    start, end = _edges_after_cycles(start, end, size)
    end, start = _edges_after_cycles(end, start, size)
    graph: nx.DiGraph[int] = nx.DiGraph(zip(start.tolist(), end.tolist(), strict=True))
    groups = sorted(sorted(group) for group in nx.strongly_connected_components(graph))
    return [ints(group) for group in groups if len(group) > 1 or graph.has_edge(group[0], group[0])]


def _edges_after_cycles(start: Ints, end: Ints, size: int) -> tuple[Ints, Ints]:
    """Keep the edges in or after a cycle, by removing nodes that nothing feeds while any remain."""
    edges_from = Groups.by(start, size)
    inputs_left = np.bincount(end, minlength=size)
    frontier = np.flatnonzero(inputs_left == 0)
    while len(frontier):
        reached, counts = np.unique(end[edges_from.of(frontier)], return_counts=True)
        inputs_left[reached] -= counts
        frontier = reached[inputs_left[reached] == 0]
    is_kept: Mask = (inputs_left != 0)[start]
    return start[is_kept], end[is_kept]
