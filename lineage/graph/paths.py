"""Finds the paths that explain an answer: the shortest to each entity, or all between two."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, Rows, ints, mask_of, ranges
from catalog.vocabulary import Effect
from lineage.graph.closure import Passable, Walk, entities_of
from lineage.graph.steps import Graph


@dataclass(frozen=True)
class Arrival:
    """One entity on a path."""

    entity: int
    effect: Effect | None  # of the step that led here; none at the start
    edge: int  # the stored edge behind that step


class ShortestPaths:
    """The shortest paths from some starts, over steps that have at least this effect."""

    def __init__(
        self,
        graph: Graph,
        starts: Ints,
        effect: Effect,
        *,
        upstream: bool,
        passable: Passable | None = None,
    ) -> None:
        # With `only`, a walk reaches each node once, so the steps that it takes form a tree.
        walk = Walk(graph, starts, upstream=upstream, only=effect, passable=passable)
        advances = list(walk)
        nodes = np.concatenate([ints(), *(advance.node for advance in advances)])
        taken = np.concatenate([ints(), *(advance.step for advance in advances)])
        self._graph = graph
        self._steps = walk.steps
        self._step_to = np.full(len(graph.is_stop), NO_ROW, np.int32)
        self._step_to[nodes] = taken
        self._node_before = np.empty(len(graph.is_stop), np.int32)
        self._node_before[nodes] = np.searchsorted(walk.steps.offsets, ints(taken), "right") - 1
        # A via process is reached at its inlet. Written last to first, the earliest arrival stays.
        self._node_of = np.zeros(graph.entity_count, np.int32)
        self._node_of[entities_of(graph, nodes)[::-1]] = nodes[::-1]

    def first_reached(self, entities: Ints) -> int | None:
        """The first of these entities that a path leads to."""
        reached = entities[self._node_of[entities] != 0]
        return int(reached[0]) if len(reached) else None

    def to(self, entity: int) -> list[Arrival]:
        """The path from a start to this entity, which must have been reached."""
        arrivals = []
        node = int(self._node_of[entity])
        while self._step_to[node] != NO_ROW:
            arrival, node = self._arrival_at(node)
            arrivals.append(arrival)
        arrivals.append(Arrival(self._entity_of(node), effect=None, edge=NO_ROW))
        return arrivals[::-1]

    def last_before(self, entities: Ints) -> Ints:
        """The entity just before each of these on its path."""
        nodes = self._node_before[self._node_of[entities]]
        while (is_no_entity := entities_of(self._graph, nodes) == 0).any():
            nodes[is_no_entity] = self._node_before[nodes[is_no_entity]]
        return entities_of(self._graph, nodes)

    def _arrival_at(self, node: int) -> tuple[Arrival, int]:
        """Go back to the previous entity's node, past any gather and scatter nodes between."""
        entity = self._entity_of(node)
        effect = int(Effect.DIRECT)
        edge = NO_ROW
        while True:
            step = self._step_to[node]
            effect = min(effect, self._steps.effect[step])
            edge = max(edge, int(self._steps.edge[step]))  # only one of the steps has an edge
            node = int(self._node_before[node])
            if self._entity_of(node):
                return Arrival(entity, Effect(effect), edge), node

    def _entity_of(self, node: int) -> int:
        helper = node - self._graph.entity_count
        return node if helper < 0 else int(self._graph.stands_for[helper])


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
