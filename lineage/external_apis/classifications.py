"""Works out which entities hold a tag, and from where, as Atlas counts that.

Atlas differs from Headwater in one way: a process also holds the tags of the tables that it reads.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from catalog.arrays import Ids, Ints, ints, mask_of
from catalog.database.bulk import among
from catalog.models import Assignment, Block
from catalog.models.history import OPEN, valid_at
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EdgeKind, Role
from lineage.tags.entity_tags import EntityTags
from lineage.tags.origins import origins_of


class TagOrigin(NamedTuple):
    """A tag, and the entity that it was put on. In a block, 0 stands for any."""

    tag: int
    origin: int


def tags_with_origins(
    entity_tags: EntityTags, entities: Sequence[int]
) -> dict[int, list[TagOrigin]]:
    """The tags that each entity holds, its own first. An origin may be hidden from the user."""
    reader = entity_tags.reader
    found = defaultdict(list)
    for assignment in assignments_on(reader, entities):
        found[assignment.entity_id].append(TagOrigin(assignment.tag_id, assignment.entity_id))

    carriers = _with_inputs(reader, entities)
    all_carriers = np.unique(ints([carrier for own in carriers.values() for carrier in own]))
    for tag in entity_tags.propagation.in_use:
        holders = np.intersect1d(all_carriers, _passing_on(entity_tags, tag))
        if not len(holders):
            continue
        origins = origins_of(entity_tags, [tag], holders)
        propagating = set(entity_tags.propagation.origins(tag).tolist())
        for entity, own_carriers in carriers.items():
            reaching = (origin for carrier in own_carriers for origin in origins.get(carrier, []))
            found[entity] += [
                TagOrigin(tag, origin) for origin in reaching if origin in propagating
            ]
    return {entity: list(dict.fromkeys(found[entity])) for entity in entities}


def tags_passed_on(entity_tags: EntityTags, entities: Sequence[int]) -> set[TagOrigin]:
    """The tags that these entities hold and that propagate."""
    held = {each for own in tags_with_origins(entity_tags, entities).values() for each in own}
    return {each for each in held if each.origin in entity_tags.propagation.origins(each.tag)}


def with_tag_among(
    entity_tags: EntityTags, entities: Ids, tags: Iterable[int] | None, *, invert: bool = False
) -> Ints:
    """Those of the entities that hold one of these tags, or with `invert` none. None is any tag."""
    passing_on = [ints()]
    own = []
    for tag in entity_tags.propagation.in_use if tags is None else tags:
        passing_on.append(_passing_on(entity_tags, tag))
        own.append(entity_tags.propagation.own(tag))
    _, processes = _processes_reading(entity_tags.reader, np.concatenate(passing_on))
    holders = np.concatenate([*passing_on, processes, *own])
    ids = ints(entities)
    return ints(ids[np.isin(ids, holders, invert=invert)])


def assignments_on(reader: CatalogReader, entities: Sequence[int]) -> list[Assignment]:
    """The assignments on these entities at the reader's revision. No permission is checked here."""
    rows = Assignment.objects.filter(valid_at(reader.revision), entity__in=among(ints(entities)))
    return list(rows.order_by("id"))


def current_assignment(tag: int, entities: Sequence[int]) -> Assignment | None:
    """Today's assignment of the tag on one of these entities. No permission is checked here."""
    return Assignment.objects.filter(OPEN, tag=tag, entity__in=among(ints(entities))).first()


def blocked_on_all(edges: Sequence[tuple[int, int]]) -> set[TagOrigin]:
    """The tags and origins that are blocked on every one of these edges, given by their ends."""
    if not edges:
        return set()
    blocks = Block.objects.filter(OPEN, entity__in=among(ints([end for _, end in edges])))
    by_edge = defaultdict(set)
    for start, end, tag, origin in blocks.values_list("start", "entity", "tag", "origin"):
        by_edge[start, end].add(TagOrigin(tag or 0, origin or 0))
    return set.intersection(*(by_edge[edge] for edge in edges))


def _passing_on(entity_tags: EntityTags, tag: int) -> Ints:
    """The entities from which the tag propagates, and those that inherit it."""
    return np.append(
        entity_tags.propagation.origins(tag), entity_tags.propagation.of_tag[tag].inherited
    )


def _with_inputs(reader: CatalogReader, entities: Sequence[int]) -> dict[int, list[int]]:
    """For each entity, those whose tags it holds: itself and, for a process, its input tables."""
    carriers = {entity: [entity] for entity in entities}
    if (reader.state.role[ints(entities)] == Role.PROCESS).any():
        datasets, processes = _processes_reading(reader, np.flatnonzero(reader.state.alive))
        is_asked = np.isin(processes, entities)
        for dataset, process in zip(
            datasets[is_asked].tolist(), processes[is_asked].tolist(), strict=True
        ):
            carriers[process].append(dataset)
    return carriers


def _processes_reading(reader: CatalogReader, entities: Ints) -> tuple[Ints, Ints]:
    """Pairs of a dataset among these entities and a process that reads it, as two columns."""
    state = reader.state
    edges = state.rows.edges
    is_wanted = mask_of(entities[state.role[entities] == Role.DATASET], len(state.alive))
    edges = edges[state.edge_is_live & (edges.kind == EdgeKind.DIRECT) & is_wanted[edges.start]]
    processes = np.where(edges.via != 0, edges.via, edges.end)
    is_process = state.role[processes] == Role.PROCESS
    return edges.start[is_process], processes[is_process]
