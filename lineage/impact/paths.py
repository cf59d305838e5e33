"""The paths from one entity to another."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from catalog.arrays import Ints, ints
from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.flows.graphs import graph_of
from lineage.flows.paths import PathStep, describe_routes
from lineage.graph.between import StepsBetween, steps_between
from lineage.graph.closure import entities_of, with_own_helpers
from lineage.graph.routes import Arrival
from lineage.graph.steps import Graph

MOST_PATHS = 20
_SEARCH_BUDGET = 200_000  # steps times paths: finding each further path searches all steps again
_SOURCE, _SINK = -1, -2


@dataclass(frozen=True)
class Connection:
    paths: list[list[PathStep]]  # shortest first
    has_more_paths: bool
    between: Ints  # every dataset and script on any path
    hidden: int


def connection(reader: CatalogReader, start: int, end: int) -> Connection:
    if start == end:
        raise HeadwaterError("Choose two different entities. The graph shows what feeds itself.")
    graph = graph_of(reader.snapshot)
    ends = reader.descendants(ints([reader.require(end)]))
    starts = reader.descendants(ints([reader.require(start)]))
    # Where one holds the other, the inner one keeps its entities.
    if len(starts) > len(ends):
        starts = np.setdiff1d(starts, ends)
    else:
        ends = np.setdiff1d(ends, starts)
    steps = steps_between(graph, starts, ends)
    first, last = with_own_helpers(graph, starts), with_own_helpers(graph, ends)
    steps = steps[~np.isin(steps.target, first) & ~np.isin(steps.source, last)]
    routes, has_more = _distinct(
        reader, _routes_by_length(graph, steps, first, last), _most_tried(steps)
    )

    on_the_way = np.setdiff1d(entities_of(graph, np.union1d(steps.source, steps.target)), [0])
    on_the_way = np.setdiff1d(on_the_way, np.union1d(starts, ends))
    visible = on_the_way[reader.visible[on_the_way]]
    return Connection(
        paths=describe_routes(reader, routes),
        has_more_paths=has_more,
        between=np.unique(reader.roll_up(visible)),
        hidden=len(on_the_way) - len(visible),
    )


def _most_tried(steps: StepsBetween) -> int:
    return max(1, min(20 * MOST_PATHS, _SEARCH_BUDGET // (len(steps) + 1)))


def _distinct(
    reader: CatalogReader, routes: Iterator[list[Arrival]], most_tried: int
) -> tuple[list[list[Arrival]], bool]:
    """Paths through different ports of one script read the same, so they count as one."""
    state, found = reader.state, dict[object, list[Arrival]]()
    for route in islice(routes, most_tried):
        reading = tuple(
            (
                state.rolls_up_to[a.entity] if state.role[a.entity] == Role.PROCESS else a.entity,
                a.effect,
            )
            for a in route
        )
        if reading not in found and len(found) == MOST_PATHS:
            return list(found.values()), True
        found.setdefault(reading, route)
    return list(found.values()), next(routes, None) is not None


def _routes_by_length(
    graph: Graph, steps: StepsBetween, first: Ints, last: Ints
) -> Iterator[list[Arrival]]:
    import networkx as nx

    small: nx.DiGraph[int] = nx.DiGraph()
    small.add_nodes_from((_SOURCE, _SINK))
    steps = steps[np.argsort(steps.effect)]  # of two steps between one pair, the stronger stays
    for source, target, effect, edge in zip(
        *(c.tolist() for c in steps.columns().values()), strict=True
    ):
        small.add_edge(source, target, effect=effect, edge=edge)
    small.add_edges_from((_SOURCE, node) for node in np.intersect1d(first, steps.source).tolist())
    small.add_edges_from((node, _SINK) for node in np.intersect1d(last, steps.target).tolist())
    if not nx.has_path(small, _SOURCE, _SINK):
        return
    for nodes in nx.shortest_simple_paths(small, _SOURCE, _SINK):
        entities = entities_of(graph, ints(nodes[1:-1])).tolist()
        route, effect, edge = [Arrival(entities[0], None, -1)], Effect.DIRECT, -1
        for pair, entity in zip(pairwise(nodes[1:-1]), entities[1:], strict=True):
            step = small.edges[pair]
            effect, edge = min(effect, Effect(step["effect"])), max(edge, step["edge"])
            if entity:
                route.append(Arrival(entity, effect, edge))
                effect, edge = Effect.DIRECT, -1
        yield route
