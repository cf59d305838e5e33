"""Finds all that can be reached from some entities, with the effect and hops of each.

A path has the weakest effect of its steps, and a node has the strongest effect of its paths.
The search is breadth first, and expands a whole frontier with each array operation.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Mask, Rows, ints, ranges
from catalog.vocabulary import Effect
from lineage.graph.steps import Adjacency, Graph

_TINY_FRONTIER = 8  # up to this many nodes and steps, plain Python is faster than numpy

# Tells, for each of these rows of an adjacency, whether that step may be taken.
Passable = Callable[[Adjacency, Ints], Mask]


@dataclass(frozen=True)
class Reached(Rows):
    entity: Ints
    effect: Ints
    hops: Ints


@dataclass(frozen=True)
class Advance:
    """The nodes whose effect one round of a walk raised."""

    hops: int
    node: Ints
    first_time: Mask  # whether the node had not been reached before
    step: Ints  # a row of the adjacency that led to it


class Walk:
    """One search, which runs as it is iterated and leaves each node's result in `effect`.

    A node is expanded again only when its effect rises, so at most three times.
    """

    def __init__(
        self,
        graph: Graph,
        starts: Ints,
        *,
        upstream: bool = False,
        only: Effect | None = None,
        most_hops: int | None = None,
        passable: Passable | None = None,
        reaches_starts: bool = False,
    ) -> None:
        """With `only`, weaker steps are not taken and stronger ones count as that effect.

        With `reaches_starts`, a start that a path leads back to is reached like any other node.
        """
        self.graph = graph
        self.steps: Adjacency = graph.upstream if upstream else graph.downstream
        self.starts = with_own_helpers(graph, starts)
        self._most_hops = most_hops
        self._passable = passable
        self._start_effect = np.int8(only or Effect.DIRECT)
        self._unreached = only - 1 if only else 0  # a step must offer more than this to be taken
        self.effect = np.full(len(graph.is_stop), self._unreached, np.int8)
        if not reaches_starts:
            self.effect[self.starts] = self._start_effect
        self._scratch = np.empty(len(graph.is_stop), np.int32)
        # Python reads single numbers from a memoryview much faster than from an array.
        self._offset_items = self.steps.offsets.data
        self._target_items = self.steps.target.data
        self._step_effect_items = self.steps.effect.data
        self._node_effect_items = self.effect.data

    def __iter__(self) -> Iterator[Advance]:
        frontier = self.starts
        hops = 0
        while len(frontier) and hops != self._most_hops:
            hops += 1
            stops = []
            # Processes and helpers lie within a hop: go on through them before counting again.
            while len(frontier):
                advance = self._advance(frontier, hops)
                yield advance
                is_stop = self.graph.is_stop[advance.node]
                stops.append(advance.node.compress(is_stop))
                frontier = advance.node.compress(~is_stop)
            frontier = stops[0] if len(stops) == 1 else np.concatenate(stops)

    def _advance(self, frontier: Ints, hops: int) -> Advance:
        """Take every step out of the frontier, and keep those that raise their target's effect."""
        if len(frontier) <= _TINY_FRONTIER and not self._passable:
            advance = self._advance_in_python(frontier, hops)
            if advance is not None:
                return advance

        first_step = self.steps.offsets[frontier]
        counts = np.subtract(self.steps.offsets[1:][frontier], first_step, dtype=np.intp)
        step = ranges(first_step, counts)
        target = self.steps.target[step].astype(np.intp)
        carried = (
            self._start_effect if frontier is self.starts else self.effect[frontier].repeat(counts)
        )
        offered = np.minimum(carried, self.steps.effect[step])
        if self._passable:
            offered *= self._passable(self.steps, step)

        before = self.effect[target]
        raising = (offered > before).nonzero()[0]
        target = target[raising]
        np.maximum.at(self.effect, target, offered[raising])

        # Keep one step for each target, without sorting: all write their number to the target's
        # cell, and the one whose number stays there is kept.
        self._scratch[target] = raising
        kept = (self._scratch[target] == raising).nonzero()[0]
        raising = raising[kept]
        return Advance(hops, target[kept], before[raising] == self._unreached, step[raising])

    def _advance_in_python(self, frontier: Ints, hops: int) -> Advance | None:
        """As `_advance`, and several times faster along a chain. None if there are many steps."""
        offsets = self._offset_items
        targets = self._target_items
        step_effects = self._step_effect_items
        node_effects = self._node_effect_items
        nodes = frontier.tolist()
        if sum(offsets[node + 1] - offsets[node] for node in nodes) > _TINY_FRONTIER:
            return None
        raised_to: dict[int, int] = {}
        step_to: dict[int, int] = {}
        for node in nodes:
            carried = int(self._start_effect) if frontier is self.starts else node_effects[node]
            for step in range(offsets[node], offsets[node + 1]):
                target = targets[step]
                offered = min(carried, step_effects[step])
                if offered > raised_to.get(target, node_effects[target]):
                    raised_to[target] = offered
                    step_to[target] = step
        first_time = [node_effects[target] == self._unreached for target in raised_to]
        for target, effect in raised_to.items():
            node_effects[target] = effect
        return Advance(
            hops,
            np.array(list(step_to), np.intp),
            np.array(first_time, np.bool_),
            np.array(list(step_to.values()), np.intp),
        )


def with_own_helpers(graph: Graph, starts: Ints) -> Ints:
    """The starts with their inlets and outlets, so that a process leads along its via edges."""
    nodes = starts.astype(np.intp)
    if not graph.stands_for.any():
        return nodes
    helpers = np.flatnonzero(np.isin(graph.stands_for, starts)) + graph.entity_count
    return np.concatenate([nodes, helpers])


def closure(graph: Graph, starts: Ints, *, upstream: bool = False) -> Reached:
    """Every entity that the starts lead to, nearest first. The starts are not listed."""
    return reached_by(Walk(graph, starts, upstream=upstream))


def reached_by(walk: Walk) -> Reached:
    """Run a walk to its end, and list the entities that it reached, nearest first."""
    new_nodes = []
    round_hops = []
    for advance in walk:
        new_nodes.append(advance.node.compress(advance.first_time))
        round_hops.append(advance.hops)
    nodes = np.concatenate([ints(), *new_nodes])
    hops = ints(round_hops).repeat([len(found) for found in new_nodes])
    reached = Reached(nodes, walk.effect[nodes], hops)
    has_helpers = len(walk.graph.stands_for) > 0
    return _as_entities(walk.graph, reached) if has_helpers else reached


def entities_of(graph: Graph, nodes: Ints) -> Ints:
    """Each node's entity: the process for an inlet or outlet, and 0 for a gather or scatter."""
    entities = nodes.copy()
    is_helper = nodes >= graph.entity_count
    entities[is_helper] = graph.stands_for[nodes[is_helper] - graph.entity_count]
    return entities


def _as_entities(graph: Graph, reached: Reached) -> Reached:
    """Turn rows of nodes into rows of entities.

    Gather and scatter nodes are dropped. A process that was reached more than once, as an edge's
    end and as a via, keeps its first row, with the strongest effect.
    """
    entity = entities_of(graph, reached.entity)
    is_kept = entity != 0
    is_via = (reached.entity >= graph.entity_count) & is_kept
    if is_via.any():
        rows = np.flatnonzero(np.isin(entity, entity[is_via]))
        _, first, group = np.unique(entity[rows], return_index=True, return_inverse=True)
        first_rows = rows[first]
        np.maximum.at(reached.effect, first_rows[group], reached.effect[rows])
        is_kept[rows] = False
        is_kept[first_rows] = True
    return Reached(entity, reached.effect, reached.hops)[is_kept]
