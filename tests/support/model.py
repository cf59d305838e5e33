"""What an answer means, written the slow and obvious way on networkx. It shares no code with
the engine: "all below" is expanded into pairs, and each question is a search of its own."""

from dataclasses import dataclass
from itertools import product

import networkx as nx

POSSIBLE = 1
INDIRECT = 2
DIRECT = 3


@dataclass(frozen=True)
class Edge:
    start: int
    end: int
    is_filter: bool = False
    via: int = 0
    complete: bool = False


class Model:
    def __init__(self, parent, processes, edges):
        self.tree = nx.DiGraph((above, entity) for entity, above in parent.items())
        self.processes = processes
        self.edges = edges
        self.steps = [(*step, edge.via) for edge in edges for step in self._steps_of(edge)]

    def descendants(self, entity):
        return {entity} | nx.descendants(self.tree, entity)

    def _steps_of(self, edge):
        if edge.is_filter:
            yield from ((edge.start, end, INDIRECT) for end in self.descendants(edge.end))
        else:
            yield edge.start, edge.end, DIRECT
        if not edge.complete and not self._has_finer(edge):
            for pair in product(self.descendants(edge.start), self.descendants(edge.end)):
                yield *pair, POSSIBLE

    def _has_finer(self, coarse):
        within_via = self.descendants(coarse.via) if coarse.via else set()
        for start in self.descendants(coarse.start):
            waiting = [(e.end, e.is_filter, e.via in within_via) for e in self._out_of(start)]
            seen = set()
            while waiting:
                end, is_filter, passed = state = waiting.pop()
                if state in seen:
                    continue
                seen.add(state)
                if (
                    end in self.descendants(coarse.end)
                    and (start, end) != (coarse.start, coarse.end)
                    and is_filter == coarse.is_filter
                    and (passed or not coarse.via)
                ):
                    return True
                if end in self.processes:
                    waiting += [
                        (e.end, is_filter or e.is_filter, passed or bool({end, e.via} & within_via))
                        for e in self._out_of(end)
                    ]
        return False

    def _out_of(self, entity):
        return [edge for edge in self.edges if edge.start == entity]

    def graph(self, starts, upstream, weakest=POSSIBLE):
        graph = nx.DiGraph()
        graph.add_edges_from((("start", entity) for entity in starts), arrivals=0)
        for start, end, effect, via in self.steps:
            a, b = (end, start) if upstream else (start, end)
            if effect >= weakest:
                graph.add_edge(a, b, arrivals=b not in self.processes)
                if via:
                    graph.add_edge(a, ("via", via), arrivals=0)
                if via in starts:
                    graph.add_edge(via, b, arrivals=b not in self.processes)
        return graph

    def closure(self, entity, upstream=False):
        """Each reached entity's effect and hops."""
        starts = self.descendants(entity)
        effects = {}
        hops = {}
        for weakest in (POSSIBLE, INDIRECT, DIRECT):
            graph = self.graph(starts, upstream, weakest)
            arrivals = nx.single_source_dijkstra_path_length(graph, "start", weight="arrivals")
            for node, count in arrivals.items():
                reached = node[1] if isinstance(node, tuple) else node
                if reached != "start" and reached not in starts:
                    effects[reached] = weakest
                    count += reached in self.processes
                    hops[reached] = min(count, hops.get(reached, count))
        return {reached: (effects[reached], hops[reached]) for reached in effects}
