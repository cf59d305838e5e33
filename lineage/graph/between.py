"""Finds the steps that lie on any path from some entities to others."""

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
    """Every step from a node that a start reaches to a node that reaches an end.

    With `one_hop`, only paths that pass through nothing but processes count.
    """
    sources = np.flatnonzero(_nodes_on_paths(graph, starts, upstream=False, one_hop=one_hop))
    leads_to_end = _nodes_on_paths(graph, ends, upstream=True, one_hop=one_hop)
    steps = graph.downstream
    counts = steps.offsets[sources + 1] - steps.offsets[sources]
    step = ranges(steps.offsets[sources], counts)
    onward = StepsBetween(
        source=sources.repeat(counts),
        target=steps.target[step],
        effect=steps.effect[step],
        edge=steps.edge[step],
    )
    return onward[leads_to_end[onward.target]]


def _nodes_on_paths(graph: Graph, starts: Ints, *, upstream: bool, one_hop: bool) -> Mask:
    """For each node, whether it is a start, or a path from one may go on through it."""
    walk = Walk(graph, starts, upstream=upstream, most_hops=1 if one_hop else None)
    is_on_path = mask_of(walk.starts, len(graph.is_stop))
    for advance in walk:
        nodes = advance.node
        if one_hop:
            nodes = nodes[~graph.is_stop[nodes]]
        is_on_path[nodes] = True
    return is_on_path
