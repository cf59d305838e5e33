"""Turns stored edges into the steps that a closure follows.

A DIRECT edge is one direct step. A FILTER edge is an indirect step to its end and all below it.
A coarse edge also gives a possible step from all below its start to all below its end.

The nodes are the entities, by id, and after them *helpers*, which cost no hop:
- A gather node stands for "this entity or any below it", and a scatter node for "it and all below
  it". With them, "all below" takes a step for each entity, and not one for each pair.
- A process that edges go via has an inlet and an outlet. They are not joined, so the process is
  listed with each of its edges, and passes nothing on from one edge to another.
"""

from dataclasses import dataclass, replace

import numpy as np

from catalog.arrays import NO_ROW, Groups, Ints, Mask, Rows, ints
from catalog.snapshot.tree import Tree
from catalog.vocabulary import EdgeKind, Effect
from lineage.graph.coarse_edges import Flows, coarse_edges


@dataclass(frozen=True)
class Adjacency:
    """The steps in one direction. Those out of node n are rows offsets[n] to offsets[n + 1]."""

    offsets: Ints
    target: Ints
    effect: Ints
    edge: Ints  # the stored edge behind a step, or NO_ROW inside a gather or scatter tree


@dataclass(frozen=True)
class Graph:
    downstream: Adjacency
    upstream: Adjacency
    is_stop: Mask  # for each node, whether arriving there ends a hop: not at a process or helper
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


class _GraphBuilder:
    """Collects steps, and numbers the helper nodes."""

    def __init__(self, tree: Tree, alive: Mask) -> None:
        self.tree = tree
        self.alive = alive
        self.steps: list[_Steps] = []
        self.stands_for: list[Ints] = [ints()]
        self.node_count = len(tree)

    def add_helpers(self, stands_for: Ints) -> Ints:
        first = self.node_count
        self.stands_for.append(stands_for)
        self.node_count += len(stands_for)
        return np.arange(first, self.node_count, dtype=np.int32)

    def scatter_nodes(self, tops: Ints) -> Ints:
        """For each entity, a node that leads to it and to all below it."""
        return self._subtree_nodes(tops, leads_down=True)

    def gather_nodes(self, tops: Ints) -> Ints:
        """For each entity, a node that it and all below it lead to."""
        return self._subtree_nodes(tops, leads_down=False)

    def _subtree_nodes(self, tops: Ints, *, leads_down: bool) -> Ints:
        """Give each entity with children a helper, joined to itself and to its children's nodes.

        An entity without children needs none, and is its own node.
        """
        if not (self.tree.size[tops] > 1).any():
            return tops
        inside = self.tree.descendants(tops)
        inside = inside[self.alive[inside]]
        branches = inside[self.tree.size[inside] > 1]
        node = np.arange(len(self.tree), dtype=np.int32)
        node[branches] = self.add_helpers(np.zeros(len(branches), np.int32))
        children = inside[node[self.tree.parent[inside]] >= len(self.tree)]
        upper = np.concatenate([node[branches], node[self.tree.parent[children]]])
        lower = np.concatenate([branches, node[children]])
        steps = _Steps(
            source=upper if leads_down else lower,
            target=lower if leads_down else upper,
            effect=np.broadcast_to(np.int8(Effect.DIRECT), len(upper)),
            edge=np.broadcast_to(np.int32(NO_ROW), len(upper)),
        )
        self.steps.append(steps)
        return node[tops]

    def add_via_steps(self, steps: _Steps, via: Ints) -> None:
        """For each step that goes via a process, add one to its inlet and one from its outlet."""
        processes, process_of_step = np.unique(via[via != 0], return_inverse=True)
        inlets = self.add_helpers(processes)
        outlets = self.add_helpers(processes)
        with_via = steps[np.flatnonzero(via)]
        self.steps.append(replace(with_via, target=inlets[process_of_step]))
        self.steps.append(replace(with_via, source=outlets[process_of_step]))


def build_graph(tree: Tree, alive: Mask, is_process: Mask, flows: Flows) -> Graph:
    builder = _GraphBuilder(tree, alive)
    is_filter = flows.kind == EdgeKind.FILTER
    coarse = flows[coarse_edges(tree, is_process, flows)]

    # Filters and coarse edges share their scatter nodes.
    scattered = builder.scatter_nodes(np.concatenate([flows.end[is_filter], coarse.end]))
    filter_targets, coarse_targets = np.split(scattered, [is_filter.sum()])
    targets = flows.end.copy()
    targets[is_filter] = filter_targets
    effects = np.where(is_filter, np.int8(Effect.INDIRECT), np.int8(Effect.DIRECT))
    steps = _Steps(
        source=np.concatenate([flows.start, builder.gather_nodes(coarse.start)]),
        target=np.concatenate([targets, coarse_targets]),
        effect=np.concatenate([effects, np.full(len(coarse), Effect.POSSIBLE, np.int8)]),
        edge=np.concatenate([flows.edge, coarse.edge]),
    )
    del effects, targets
    builder.steps.append(steps)
    builder.add_via_steps(steps, via=np.concatenate([flows.via, coarse.via]))

    steps = _Steps.joined(builder.steps)
    stands_for = np.concatenate(builder.stands_for)
    return Graph(
        downstream=_adjacency(steps.source, steps.target, steps, builder.node_count),
        upstream=_adjacency(steps.target, steps.source, steps, builder.node_count),
        is_stop=np.concatenate([~is_process, np.zeros(len(stands_for), np.bool_)]),
        stands_for=stands_for,
    )


def _adjacency(source: Ints, target: Ints, steps: _Steps, node_count: int) -> Adjacency:
    """Sort the steps by `source`, which for the upstream direction is their target."""
    grouped = Groups.by(source, node_count)
    order = grouped.rows.astype(np.intp)
    return Adjacency(
        offsets=grouped.offsets,
        target=target[order],
        effect=steps.effect[order],
        edge=steps.edge[order],
    )
