"""The groups of nodes that all lead to each other."""

import numpy as np

from catalog.arrays import Groups, Ints, Mask, ints


def cycles_in(start: Ints, end: Ints, size: int) -> list[Ints]:
    """Arrays peel off all that no cycle both feeds and is fed by; networkx does the rest."""
    import networkx as nx

    for _ in range(2):
        kept = ~_fed_by_no_cycle(start, end, size)[start]
        start, end = end[kept], start[kept]
    graph: nx.DiGraph[int] = nx.DiGraph(zip(start.tolist(), end.tolist(), strict=True))
    groups = (sorted(group) for group in nx.strongly_connected_components(graph))
    return [ints(g) for g in sorted(groups) if len(g) > 1 or graph.has_edge(g[0], g[0])]


def _fed_by_no_cycle(start: Ints, end: Ints, size: int) -> Mask:
    out, waiting = Groups.by(start, size), np.bincount(end, minlength=size)
    frontier = np.flatnonzero(waiting == 0)
    while len(frontier):
        reached, counts = np.unique(end[out.of(frontier)], return_counts=True)
        waiting[reached] -= counts
        frontier = reached[waiting[reached] == 0]
    return np.equal(waiting, 0)
