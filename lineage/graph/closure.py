"""All that can be reached from some entities, with its effect and hops, a frontier at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Mask, Rows, ints, ranges
from catalog.vocabulary import Effect
from lineage.graph.steps import Adjacency, Graph

_TINY = 8  # nodes in a frontier, and steps from it

# Which of these rows of an adjacency may be taken.
Passable = Callable[[Adjacency, Ints], Mask]


@dataclass(frozen=True)
class Reached(Rows):
    entity: Ints
    effect: Ints
    hops: Ints


@dataclass(frozen=True)
class Advance:
    """The nodes whose effect one round raised, and the step that took it to each."""

    hops: int
    node: Ints
    first_time: Mask
    step: Ints


class Walk:
    """One search. A node is expanded again only when its effect rises, so at most three times."""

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
        """With `only`, weaker steps are not taken and stronger ones count as that effect."""
        self._passable, self._strongest = passable, np.int8(only or Effect.DIRECT)
        self.graph, self._most_hops = graph, most_hops
        self.steps: Adjacency = graph.upstream if upstream else graph.downstream
        self.starts = with_own_helpers(graph, starts)
        self._floor = only - 1 if only else 0
        self.effect = np.full(len(graph.is_stop), self._floor, np.int8)
        if not reaches_starts:
            self.effect[self.starts] = self._strongest
        self._scratch = np.empty(len(graph.is_stop), np.int32)
        arrays = self.steps.offsets, self.steps.target, self.steps.effect, self.effect
        self._views = [array.data for array in arrays]

    def __iter__(self) -> Iterator[Advance]:
        frontier, hops = self.starts, 0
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
        if len(frontier) <= _TINY and not self._passable and (few := self._creep(frontier, hops)):
            return few
        first = self.steps.offsets[frontier]
        counts = np.subtract(self.steps.offsets[1:][frontier], first, dtype=np.intp)
        step = ranges(first, counts)
        target = self.steps.target[step].astype(np.intp)
        carried = (
            self._strongest if frontier is self.starts else self.effect[frontier].repeat(counts)
        )
        offered = np.minimum(carried, self.steps.effect[step])
        if self._passable:
            offered *= self._passable(self.steps, step)
        before = self.effect[target]
        better = (offered > before).nonzero()[0]
        target = target[better]
        np.maximum.at(self.effect, target, offered[better])
        # Of several steps to one node, the one whose number stays in the scratch array is kept.
        self._scratch[target] = better
        kept = (self._scratch[target] == better).nonzero()[0]
        better = better[kept]
        return Advance(hops, target[kept], before[better] == self._floor, step[better])

    def _creep(self, frontier: Ints, hops: int) -> Advance | None:
        """The same in plain Python, which along a chain is several times faster than numpy."""
        offsets, targets, effects, held = self._views
        nodes, best = frontier.tolist(), dict[int, tuple[int, int]]()
        if sum(offsets[node + 1] - offsets[node] for node in nodes) > _TINY:
            return None
        for node in nodes:
            carried = int(self._strongest) if frontier is self.starts else held[node]
            for step in range(offsets[node], offsets[node + 1]):
                target, offered = targets[step], min(carried, effects[step])
                if offered > (best[target][0] if target in best else held[target]):
                    best[target] = offered, step
        first_time = np.array([held[target] == self._floor for target in best], np.bool_)
        for target, (offered, _) in best.items():
            held[target] = offered
        taken = np.array([step for _, step in best.values()], np.intp)
        return Advance(hops, np.array(list(best), np.intp), first_time, taken)


def with_own_helpers(graph: Graph, starts: Ints) -> Ints:
    """Starting at a process follows the edges that go via it."""
    nodes = starts.astype(np.intp)
    if not graph.stands_for.any():
        return nodes
    own = np.flatnonzero(np.isin(graph.stands_for, starts)) + graph.entity_count
    return np.concatenate([nodes, own])


def closure(graph: Graph, starts: Ints, *, upstream: bool = False) -> Reached:
    """Nearest first, without the starts."""
    return reached_by(Walk(graph, starts, upstream=upstream))


def reached_by(walk: Walk) -> Reached:
    graph = walk.graph
    rounds = [(advance.hops, advance.node.compress(advance.first_time)) for advance in walk]
    nodes = np.concatenate([ints(), *(found for _, found in rounds)])
    hops = ints([hops for hops, _ in rounds]).repeat([len(found) for _, found in rounds])
    reached = Reached(nodes, walk.effect[nodes], hops)
    return _as_entities(graph, reached) if len(graph.stands_for) else reached


def entities_of(graph: Graph, nodes: Ints) -> Ints:
    """Each node's entity; 0 for a gather or scatter node."""
    entities, helpers = nodes.copy(), nodes >= graph.entity_count
    entities[helpers] = graph.stands_for[nodes[helpers] - graph.entity_count]
    return entities


def _as_entities(graph: Graph, reached: Reached) -> Reached:
    """Drops helpers, and makes one row of a process that is both an edge's end and a via."""
    entity = entities_of(graph, reached.entity)
    is_via = (reached.entity >= graph.entity_count) & (entity != 0)
    kept = entity != 0
    if is_via.any():
        rows = np.flatnonzero(np.isin(entity, entity[is_via]))
        _, first, group = np.unique(entity[rows], return_index=True, return_inverse=True)
        np.maximum.at(reached.effect, rows[first][group], reached.effect[rows])
        kept[rows] = False
        kept[rows[first]] = True
    return Reached(entity, reached.effect, reached.hops)[kept]
