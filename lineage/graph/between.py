"""What lies on the paths from some entities to others."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Mask, Rows, mask_of, ranges
from lineage.graph.closure import Walk
from lineage.graph.steps import Graph


@dataclass(frozen=True)
class StepsBetween(Rows):
    source: Ints
    target: Ints
    effect: Ints
    edge: Ints


def steps_between(graph: Graph, starts: Ints, ends: Ints, *, one_hop: bool = False) -> StepsBetween:
    sources = np.flatnonzero(_passable(graph, starts, upstream=False, one_hop=one_hop))
    leads_to_end = _passable(graph, ends, upstream=True, one_hop=one_hop)
    steps = graph.downstream
    counts = steps.offsets[sources + 1] - steps.offsets[sources]
    step = ranges(steps.offsets[sources], counts)
    found = StepsBetween(
        sources.repeat(counts), steps.target[step], steps.effect[step], steps.edge[step]
    )
    return found[leads_to_end[found.target]]


def _passable(graph: Graph, starts: Ints, *, upstream: bool, one_hop: bool) -> Mask:
    walk = Walk(graph, starts, upstream=upstream, most_hops=1 if one_hop else None)
    passable = mask_of(walk.starts, len(graph.is_stop))
    for advance in walk:
        passable[advance.node[~graph.is_stop[advance.node]] if one_hop else advance.node] = True
    return passable
