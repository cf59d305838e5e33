"""Turning stored edges into the steps that a closure follows.

Nodes are entities, then helpers that cost no hop:
- a gather node stands for "this entity or any below it", a scatter node for "it and all below";
- a process that edges go via has an inlet and an outlet, unjoined, so that it passes nothing on.
"""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Groups, Ints, Mask, Rows, ints
from catalog.snapshot.tree import Tree
from catalog.vocabulary import EdgeKind, Effect
from lineage.graph.coarse import Flows, unrefined


@dataclass(frozen=True)
class Adjacency:
    """The steps out of node n are rows offsets[n] to offsets[n + 1]."""

    offsets: Ints
    target: Ints
    effect: Ints
    edge: Ints  # the stored edge behind a step, or NO_ROW inside a gather or scatter tree


@dataclass(frozen=True)
class Graph:
    downstream: Adjacency
    upstream: Adjacency
    is_stop: Mask  # arriving here ends a hop
    stands_for: Ints  # for each helper node, the process whose inlet or outlet it is, or 0

    @property
    def entity_count(self) -> int:
        return len(self.is_stop) - len(self.stands_for)


@dataclass(frozen=True)
class _Steps(Rows):
    source: Ints
    target: Ints
    effect: Ints
    edge: Ints


class _Builder:
    def __init__(self, tree: Tree, alive: Mask) -> None:
        self.tree, self.alive = tree, alive
        self.steps: list[_Steps] = []
        self.stands_for: list[Ints] = [ints()]
        self.count = len(tree)

    def add(self, source: Ints, target: Ints, effect: Ints | int, edge: Ints | int) -> None:
        effects = np.broadcast_to(np.asarray(effect, np.int8), len(source))
        self.steps.append(_Steps(source, target, effects, np.broadcast_to(ints(edge), len(source))))

    def helpers(self, stands_for: Ints) -> Ints:
        self.stands_for.append(stands_for)
        self.count += len(stands_for)
        return np.arange(self.count - len(stands_for), self.count, dtype=np.int32)

    def fan(self, tops: Ints, *, outward: bool) -> Ints:
        """A scatter or gather node for each top. They nest along the tree; a leaf is its own."""
        if not (self.tree.size[tops] > 1).any():
            return tops
        inside = self.tree.descendants(tops)
        inside = inside[self.alive[inside]]
        branches = inside[self.tree.size[inside] > 1]
        node = np.arange(len(self.tree), dtype=np.int32)
        node[branches] = self.helpers(np.zeros(len(branches), np.int32))
        nested = inside[node[self.tree.parent[inside]] >= len(self.tree)]
        outer = np.concatenate([node[branches], node[self.tree.parent[nested]]])
        inner = np.concatenate([branches, node[nested]])
        source, target = (outer, inner) if outward else (inner, outer)
        self.add(source, target, Effect.DIRECT, NO_ROW)
        return node[tops]


def build_graph(tree: Tree, alive: Mask, is_process: Mask, flows: Flows) -> Graph:
    builder = _Builder(tree, alive)
    filters = flows.kind == EdgeKind.FILTER
    coarse = flows[unrefined(tree, is_process, flows)]

    scattered = builder.fan(np.concatenate([flows.end[filters], coarse.end]), outward=True)
    targets = flows.end.copy()
    targets[filters], coarse_targets = np.split(scattered, [filters.sum()])
    steps = _Steps(
        source=np.concatenate([flows.start, builder.fan(coarse.start, outward=False)]),
        target=np.concatenate([targets, coarse_targets]),
        effect=np.concatenate(
            [np.int8(Effect.DIRECT) - filters, np.full(len(coarse), Effect.POSSIBLE, np.int8)]
        ),
        edge=np.concatenate([flows.edge, coarse.edge]),
    )
    builder.steps.append(steps)

    via = np.concatenate([flows.via, coarse.via])
    processes, place = np.unique(via[via != 0], return_inverse=True)
    inlet, outlet = builder.helpers(processes)[place], builder.helpers(processes)[place]
    routed = steps[np.flatnonzero(via)]
    builder.add(routed.source, inlet, routed.effect, routed.edge)
    builder.add(outlet, routed.target, routed.effect, routed.edge)

    steps, stands_for = _Steps.joined(builder.steps), np.concatenate(builder.stands_for)
    return Graph(
        downstream=_adjacency(steps.source, steps.target, steps, builder.count),
        upstream=_adjacency(steps.target, steps.source, steps, builder.count),
        is_stop=np.concatenate([~is_process, np.zeros(len(stands_for), np.bool_)]),
        stands_for=stands_for,
    )


def _adjacency(source: Ints, target: Ints, steps: _Steps, count: int) -> Adjacency:
    grouped = Groups.by(source, count)
    order = grouped.rows.astype(np.intp)
    return Adjacency(grouped.offsets, target[order], steps.effect[order], steps.edge[order])
