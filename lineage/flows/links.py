"""One hop from many places at once, keeping which place each path came from."""

from dataclasses import dataclass, replace

import numpy as np

from catalog.arrays import NO_ROW, Ints, Rows, distinct_rows, ints, match_rows, ranges, unseen
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.flows.graphs import graph_of
from lineage.graph.steps import Graph


@dataclass(frozen=True)
class Links(Rows):
    origin: Ints
    script: Ints  # the script or routine that writes the downstream end, or 0
    other: Ints  # a process, if the path ends in one
    effect: Ints

    def strongest(self) -> "Links":
        """One row for each origin, script and other end."""
        first, group = distinct_rows(self.origin, self.script, self.other)
        effect = np.zeros(len(first), np.int32)
        np.maximum.at(effect, group, ints(self.effect))
        return replace(self[first], effect=effect)


def one_hop(reader: CatalogReader, origin: Ints, nodes: Ints, *, upstream: bool) -> Links:
    """Where each node leads through processes alone. `origin` labels the nodes."""
    graph = graph_of(reader.snapshot)
    frontier = Links(origin, np.zeros_like(origin), nodes, np.full(len(nodes), Effect.DIRECT))
    seen, arrivals, first_met = Links.none(), [Links.none()], [Links.none()]
    while len(frontier) and len(graph.downstream.edge):
        reached, is_first_script = _step(reader, graph, frontier, upstream)
        first_met.append(
            replace(reached[is_first_script], other=np.zeros(is_first_script.sum(), np.int32))
        )
        stops = graph.is_stop[reached.other]
        arrivals.append(reached[stops])
        frontier = unseen(reached[~stops], seen)
        seen = Links.joined([seen, frontier])
    links, met = Links.joined(arrivals), Links.joined(first_met)
    # A script that only reads, or only writes, is a neighbour in its own right.
    ends = met[match_rows([met.origin, met.script], [links.origin, links.script]) == NO_ROW]
    return Links.joined([links, replace(ends, script=ends.other, other=ends.script)])


def _step(
    reader: CatalogReader, graph: Graph, frontier: Links, upstream: bool
) -> tuple[Links, Ints]:
    state, steps = reader.state, graph.upstream if upstream else graph.downstream
    first = steps.offsets[frontier.other]
    counts = steps.offsets[frontier.other + 1] - first
    step = ranges(first, counts)
    before = frontier[np.arange(len(frontier)).repeat(counts)]
    target, edge = steps.target[step], steps.edge[step]

    entity = np.where(target < graph.entity_count, target, 0)
    via = np.where(edge == NO_ROW, 0, state.rows.edges.via[edge])
    process = np.where(state.role[entity] == Role.PROCESS, entity, via * state.alive[via])
    script = state.rolls_up_to[process]
    script[script == before.origin] = 0
    is_first = (before.script == 0) & (script != 0)
    # Going up, the writer is the first script met; going down, the last.
    script = np.where(is_first if upstream else script != 0, script, before.script)
    effect = np.minimum(before.effect, steps.effect[step])
    return Links(before.origin, script, target, effect), is_first
