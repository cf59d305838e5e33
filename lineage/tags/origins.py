"""Where an inherited tag comes from, found on demand."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, ints, mask_of
from catalog.entity import EntityInfo
from catalog.models import Tag
from catalog.vocabulary import Effect
from lineage.flows.graphs import graph_of
from lineage.flows.paths import PathStep, describe_routes
from lineage.flows.terms import all_mappings
from lineage.graph.closure import Walk
from lineage.graph.routes import Arrival, Routes
from lineage.tags.entity_tags import EntityTags
from lineage.tags.flow import Barrier, spread_from, streams


def _upstream(tagging: EntityTags, entities: Ints) -> tuple[Mask, Mask]:
    """The nodes from which a tag could flow to these entities, and where it could be put."""
    snapshot, tree = tagging.reader.snapshot, tagging.reader.state.tree
    graph, inside = graph_of(snapshot), tree.descendants(entities)
    walk = Walk(
        graph, inside, upstream=True, passable=Barrier(snapshot, tagging.spreads.blocks[:0])
    )
    for _ in walk:
        pass
    nodes = walk.effect > 0
    nodes[graph.entity_count :] = True
    holders = mask_of(tree.ancestors(np.flatnonzero(nodes[: graph.entity_count])), len(tree))
    holders[graph.stands_for] = True
    mappings = all_mappings(snapshot)
    holders[mappings.term[holders[mappings.mapped]]] = True
    return nodes, holders


def origins_of(
    tagging: EntityTags, tags: list[int], entities: Ints, *, uncertain: bool = False
) -> dict[int, list[int]]:
    """For each entity, those whose assignment of one of these tags it has or may have."""
    spreads, found = tagging.spreads, defaultdict(set)
    within, could_be_origin = _upstream(tagging, entities)
    is_asked = mask_of(entities, len(could_be_origin))
    for kind in tags:
        own, origins, blocks = spreads.own(kind), spreads.origins(kind), spreads.blocks_of(kind)
        for entity in own[is_asked[own]].tolist():
            found[entity].add(entity)
        for origin in origins[could_be_origin[origins]].tolist():
            spread = spread_from(spreads.snapshot, ints([origin]), blocks, within)
            reached = spread.may_hold if uncertain else spread.inherited
            for entity in reached[is_asked[reached]].tolist():
                found[entity].add(origin)
    return {entity: sorted(found[entity]) for entity in entities.tolist()}


def describe_origins(
    tagging: EntityTags, origins: dict[int, list[int]]
) -> dict[int, list[EntityInfo]]:
    """Origins that the reader may not see read as one "hidden"."""
    reader = tagging.reader
    ids = ints(list({origin for found in origins.values() for origin in found}))
    known = dict(zip(ids.tolist(), reader.describe(ids * reader.visible[ids]), strict=True))
    return {
        entity: list({known[o].id: known[o] for o in found}.values())
        for entity, found in origins.items()
    }


@dataclass(frozen=True)
class Reason:
    path: list[PathStep]
    edges: list[int]  # rows of the ledger


def why(
    tagging: EntityTags, tag: Tag, entity: int, origins: list[int], effect: Effect
) -> list[Reason]:
    """A shortest path from each of these origins."""
    routes = [_route(tagging, tag.pk, origin, entity, effect) for origin in origins]
    paths = describe_routes(tagging.reader, routes)
    return [
        Reason(path, [a.edge for a in route if a.edge != NO_ROW])
        for route, path in zip(routes, paths, strict=True)
    ]


def _route(
    tagging: EntityTags, tag: int, origin: int, entity: int, effect: Effect
) -> list[Arrival]:
    snapshot, tree = tagging.reader.snapshot, tagging.reader.state.tree
    first = Arrival(origin, None, NO_ROW)
    for meant, flows in streams(snapshot, ints([origin]), tagging.spreads.blocks_of(tag)):
        for stream in flows if entity not in meant else ():
            routes = Routes(
                graph_of(snapshot), stream.starts, effect, upstream=False, passable=stream.barrier
            )
            ends = tree.descendants(ints([entity])) if stream.marks_datasets else ints([entity])
            if (end := routes.first_reached(ends)) is not None:
                start, *rest = routes.to(end)
                if start.entity == origin:
                    return [first, *rest]
                return [first, Arrival(start.entity, Effect.DIRECT, NO_ROW), *rest]
    return [first, Arrival(entity, Effect.DIRECT, NO_ROW)]
