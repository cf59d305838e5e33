"""How one tag flows from its origins, past the blocks that name it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, Rows, ints, mask_of, match_rows
from catalog.snapshot.loader import Snapshot
from catalog.vocabulary import EdgeKind, Effect, Role
from lineage.flows.graphs import graph_of
from lineage.flows.terms import all_mappings
from lineage.graph.closure import Reached, Walk, reached_by
from lineage.graph.steps import Adjacency


@dataclass(frozen=True)
class Blocks(Rows):
    id: Ints
    entity: Ints
    start: Ints
    tag: Ints
    origin: Ints


@dataclass(frozen=True)
class Barrier:
    """The steps that a tag may take: those of DIRECT edges, unless a block is in the way."""

    snapshot: Snapshot
    blocks: Blocks
    within: Mask | None = None  # of nodes; keeps a search for one entity's origins small

    @cached_property
    def closed(self) -> Mask:
        tops = self.blocks.entity[self.blocks.start == 0]
        nodes = len(graph_of(self.snapshot).is_stop)
        return mask_of(self.snapshot.state.tree.descendants(tops), nodes)

    def cuts(self, start: Ints, end: Ints) -> Mask:
        on_edges = self.blocks[self.blocks.start != 0]
        return np.not_equal(match_rows([start, end], [on_edges.start, on_edges.entity]), NO_ROW)

    def __call__(self, steps: Adjacency, rows: Ints) -> Mask:
        edges, effect = self.snapshot.state.rows.edges, steps.effect[rows]
        passable: Mask = effect == Effect.DIRECT
        coarse = np.flatnonzero(effect == Effect.POSSIBLE)
        passable[coarse] = edges.kind[steps.edge[rows[coarse]]] == EdgeKind.DIRECT
        if self.within is not None:
            passable &= self.within[steps.target[rows]]
        if len(self.blocks) and len(rows):
            edge = steps.edge[rows]
            stopped = self.closed[edges.via[edge]] | self.cuts(edges.start[edge], edges.end[edge])
            passable &= ~(self.closed[steps.target[rows]] | (stopped & (edge != NO_ROW)))
        return passable


@dataclass(frozen=True)
class Stream:
    """Entities that carry a tag onward in the same way."""

    carriers: Ints
    barrier: Barrier
    marks_datasets: bool  # a dataset's tag marks datasets; a field's marks all that it reaches

    @property
    def starts(self) -> Ints:
        state = self.barrier.snapshot.state
        inside = state.tree.descendants(self.carriers)
        return inside[state.alive[inside]]

    def marked(self) -> Reached:
        """An entity may come more than once."""
        state, graph = self.barrier.snapshot.state, graph_of(self.barrier.snapshot)
        reached = reached_by(Walk(graph, self.starts, passable=self.barrier, reaches_starts=True))
        if not self.marks_datasets:
            return reached
        units = Reached(state.rolls_up_to[reached.entity], reached.effect, reached.hops)
        return units[state.role[units.entity] == Role.DATASET]


def streams(
    snapshot: Snapshot, origins: Ints, blocks: Blocks, within: Mask | None = None
) -> Iterator[tuple[Ints, list[Stream]]]:
    """For each group of origins that meet the same blocks: what their terms mean, and the flows."""
    groups = defaultdict(list)
    singled_out = set(blocks.origin.tolist())
    for origin in origins.tolist():
        groups[origin if origin in singled_out else 0].append(origin)
    mappings = all_mappings(snapshot)
    for key, members in groups.items():
        barrier = Barrier(snapshot, blocks[np.isin(blocks.origin, (0, key))], within)
        ties = mappings[np.isin(mappings.term, members)]
        is_cut = barrier.cuts(ties.term, ties.mapped) | barrier.cuts(ties.mapped, ties.term)
        meant = ties.mapped[~is_cut & ~barrier.closed[ties.mapped]]
        carriers = np.union1d(ints(members), meant)
        is_whole = np.isin(snapshot.state.role[carriers], (Role.DATASET, Role.CONTAINER))
        kinds = ((carriers[is_whole], True), (carriers[~is_whole], False))
        yield meant, [Stream(some, barrier, whole) for some, whole in kinds if len(some)]


@dataclass(frozen=True)
class Spread:
    """Both are sorted, and neither has an entity of the other."""

    inherited: Ints
    hops: Ints  # of each that inherits
    may_hold: Ints


def spread_from(
    snapshot: Snapshot, origins: Ints, blocks: Blocks, within: Mask | None = None
) -> Spread:
    found = [Reached(ints(), ints(), ints())]
    for meant, flows in streams(snapshot, origins, blocks, within):
        found.append(
            Reached(meant, np.full(len(meant), Effect.DIRECT), np.ones(len(meant), np.int32))
        )
        found += [stream.marked() for stream in flows]
    reached = Reached.joined(found)
    certain = reached[reached.effect == Effect.DIRECT]
    keys = np.sort(certain.entity.astype(np.int64) << 32 | certain.hops)
    keys = keys[np.diff(keys >> 32, prepend=-1) != 0]
    inherited = ints(keys >> 32)
    possible = np.unique(reached.entity[reached.effect != Effect.DIRECT])
    return Spread(inherited, keys.astype(np.int32), ints(possible[~np.isin(possible, inherited)]))
