"""The path that explains a row: the shortest of those that have its effect."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, ints
from catalog.vocabulary import Effect
from lineage.graph.closure import Passable, Walk, entities_of
from lineage.graph.steps import Graph


@dataclass(frozen=True)
class Arrival:
    entity: int
    effect: Effect | None  # of the step that led here; none at the start
    edge: int


class Routes:
    """Shortest paths from the starts over steps of at least one effect."""

    def __init__(
        self,
        graph: Graph,
        starts: Ints,
        effect: Effect,
        *,
        upstream: bool,
        passable: Passable | None = None,
    ) -> None:
        walk = Walk(graph, starts, upstream=upstream, only=effect, passable=passable)
        advances = list(walk)
        nodes = np.concatenate([ints(), *(advance.node for advance in advances)])
        taken = np.concatenate([ints(), *(advance.step for advance in advances)])
        self._graph, self._steps = graph, walk.steps
        self._step_to = np.full(len(graph.is_stop), NO_ROW, np.int32)
        self._step_to[nodes] = taken
        self._node_before = np.empty(len(graph.is_stop), np.int32)
        self._node_before[nodes] = np.searchsorted(walk.steps.offsets, ints(taken), "right") - 1
        # A via process is reached at its inlet. Written last to first, the earliest arrival stays.
        self._node_of = np.zeros(graph.entity_count, np.int32)
        self._node_of[entities_of(graph, nodes)[::-1]] = nodes[::-1]

    def first_reached(self, entities: Ints) -> int | None:
        reached = entities[self._node_of[entities] != 0]
        return int(reached[0]) if len(reached) else None

    def to(self, entity: int) -> list[Arrival]:
        """From a start to this entity, which must have been reached."""
        arrivals, node = [], int(self._node_of[entity])
        while self._step_to[node] != NO_ROW:
            here, effect, edge = self._entity_of(node), int(Effect.DIRECT), NO_ROW
            while True:
                step = self._step_to[node]
                effect = min(effect, self._steps.effect[step])
                edge = max(edge, int(self._steps.edge[step]))
                node = int(self._node_before[node])
                if self._entity_of(node):
                    break
            arrivals.append(Arrival(here, Effect(effect), edge))
        arrivals.append(Arrival(self._entity_of(node), None, NO_ROW))
        return arrivals[::-1]

    def last_before(self, entities: Ints) -> Ints:
        """The entity just before each of these on its path."""
        nodes = self._node_before[self._node_of[entities]]
        while (inside := entities_of(self._graph, nodes) == 0).any():
            nodes[inside] = self._node_before[nodes[inside]]
        return entities_of(self._graph, nodes)

    def _entity_of(self, node: int) -> int:
        helper = node - self._graph.entity_count
        return node if helper < 0 else int(self._graph.stands_for[helper])
