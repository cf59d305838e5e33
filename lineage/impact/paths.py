"""Finds the paths from one entity to another."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from catalog.arrays import NO_ROW, Ints, ints
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError
from catalog.lazy_list import LazyList
from catalog.read.gaps.answers import Gaps
from catalog.read.reader import CatalogReader
from catalog.snapshot.state import State
from catalog.vocabulary import Effect, Role
from lineage.flows.graphs import graph_of
from lineage.flows.paths import PathStep, describe_routes
from lineage.graph.closure import entities_of, with_own_helpers
from lineage.graph.paths import Arrival, StepsBetween, steps_between
from lineage.graph.steps import Graph
from lineage.impact.answer import ImpactQuestion, impact_of

_MOST_PATHS = 20
_MOST_ROUTES_TRIED = 20 * _MOST_PATHS
_SEARCH_BUDGET = 200_000  # steps times paths: finding each further path searches all steps again

# Extra nodes, before all starts and after all ends, so that one search covers every pair.
_SOURCE = -1
_SINK = -2


@dataclass(frozen=True)
class PathsBetween:
    paths: list[list[PathStep]]  # shortest first
    has_more_paths: bool
    between: LazyList[EntityInfo]  # every dataset and script on any path
    hidden: int  # how many more entities lie between, which the user may not see
    end_is_partly_hidden: bool  # if so, the paths from or to its hidden part are left out
    gaps: Gaps  # of all downstream of the start, since any of them may lead to the end


def paths_between(reader: CatalogReader, start: int, end: int) -> PathsBetween:
    """Find the shortest paths along which data flows from `start` to `end`."""
    if start == end:
        raise HeadwaterError("Choose two different entities. The graph shows what feeds itself.")
    ends = reader.descendants([reader.require(end)])
    starts = reader.descendants([reader.require(start)])
    # Where one holds the other, the inner one keeps its entities.
    if len(starts) > len(ends):
        starts = np.setdiff1d(starts, ends)
    else:
        ends = np.setdiff1d(ends, starts)

    graph = graph_of(reader.snapshot)
    first_nodes = with_own_helpers(graph, starts)
    last_nodes = with_own_helpers(graph, ends)
    steps = steps_between(graph, starts, ends)
    steps = steps[~np.isin(steps.target, first_nodes) & ~np.isin(steps.source, last_nodes)]
    most_tried = max(1, min(_MOST_ROUTES_TRIED, _SEARCH_BUDGET // (len(steps) + 1)))
    candidates = _routes_by_length(graph, steps, first_nodes, last_nodes)
    routes, has_more = _distinct_routes(reader.state, candidates, most_tried)

    on_the_way = np.setdiff1d(entities_of(graph, np.union1d(steps.source, steps.target)), [0])
    on_the_way = np.setdiff1d(on_the_way, np.union1d(starts, ends))
    visible = on_the_way[reader.visible[on_the_way]]
    return PathsBetween(
        paths=describe_routes(reader, routes),
        has_more_paths=has_more,
        between=reader.describe_lazily(np.unique(reader.roll_up(visible))),
        hidden=len(on_the_way) - len(visible),
        end_is_partly_hidden=not (reader.can_see(start) and reader.can_see(end)),
        gaps=impact_of(reader, ImpactQuestion((start,))).gaps,
    )


def _distinct_routes(
    state: State, routes: Iterator[list[Arrival]], most_tried: int
) -> tuple[list[list[Arrival]], bool]:
    """Take the first routes that read differently, and say whether there are more.

    Routes through different ports of one script read the same, so they count as one.
    """

    def shown_as(entity: int) -> int:
        return int(state.rolls_up_to[entity]) if state.role[entity] == Role.PROCESS else entity

    distinct: dict[object, list[Arrival]] = {}
    for route in islice(routes, most_tried):
        key = tuple((shown_as(arrival.entity), arrival.effect) for arrival in route)
        if key not in distinct and len(distinct) == _MOST_PATHS:
            return list(distinct.values()), True
        distinct.setdefault(key, route)
    return list(distinct.values()), next(routes, None) is not None


def _routes_by_length(
    graph: Graph, steps: StepsBetween, first_nodes: Ints, last_nodes: Ints
) -> Iterator[list[Arrival]]:
    """Yield each route over these steps that visits no node twice, shortest first."""
    import networkx as nx

    network: nx.DiGraph[int] = nx.DiGraph()
    network.add_nodes_from((_SOURCE, _SINK))
    steps = steps[np.argsort(steps.effect)]  # of two steps between one pair, the stronger stays
    rows = zip(
        steps.source.tolist(),
        steps.target.tolist(),
        steps.effect.tolist(),
        steps.edge.tolist(),
        strict=True,
    )
    for source, target, effect, edge in rows:
        network.add_edge(source, target, effect=effect, edge=edge)
    for node in np.intersect1d(first_nodes, steps.source).tolist():
        network.add_edge(_SOURCE, node)
    for node in np.intersect1d(last_nodes, steps.target).tolist():
        network.add_edge(node, _SINK)
    if not nx.has_path(network, _SOURCE, _SINK):
        return

    for _, *nodes, _ in nx.shortest_simple_paths(network, _SOURCE, _SINK):
        taken = [network.edges[pair] for pair in pairwise(nodes)]
        yield _as_route(entities_of(graph, ints(nodes)).tolist(), taken)


def _as_route(entities: list[int], steps: list[dict[str, int]]) -> list[Arrival]:
    """Join the steps through helper nodes, whose entity is 0, into one arrival for each entity."""
    route = [Arrival(entities[0], None, NO_ROW)]
    effect = Effect.DIRECT
    edge = NO_ROW
    for step, entity in zip(steps, entities[1:], strict=True):
        effect = min(effect, Effect(step["effect"]))
        edge = max(edge, step["edge"])
        if entity:
            route.append(Arrival(entity, effect, edge))
            effect = Effect.DIRECT
            edge = NO_ROW
    return route
