"""A batch with one row for each entity and edge, whatever the order and repeats of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catalog import limits
from catalog.arrays import NO_ROW, Ints, Mask, Rows, distinct_rows, ints, levels_of, pick
from catalog.batch import Batch, TagRow
from catalog.batch.properties import factorise, property_sets
from catalog.errors import HeadwaterError
from catalog.vocabulary import Retraction, Strength


@dataclass(frozen=True)
class DistinctEntities(Rows):
    parent: Ints
    name: Ints
    type: Ints
    provider: Ints
    strength: Ints
    retracts: Ints
    properties: Ints


@dataclass(frozen=True)
class DistinctEdges(Rows):
    start: Ints
    end: Ints
    kind: Ints
    via: Ints
    complete: Ints
    hidden: Ints
    retracted: Ints
    properties: Ints


@dataclass(frozen=True)
class DistinctBatch:
    """Columns of text hold places in the lists. Entities come level by level, roots first."""

    entities: DistinctEntities
    edges: DistinctEdges
    levels: list[Ints]
    names: list[str]
    types: list[str]
    entity_property_sets: list[str]
    edge_property_sets: list[str]
    entity_of_row: Ints
    tags: Sequence[TagRow]


def make_distinct(batch: Batch) -> DistinctBatch:
    table = batch.entities
    parent, provider = ints(table["parent"]), ints(table["provider"])
    name, names = factorise(table["name"])
    type_code, types = factorise(table["type"])
    if len(types) > limits.TYPES_IN_BATCH:
        raise HeadwaterError(
            f"The input names {len(types):,} entity types; the limit is "
            f"{limits.TYPES_IN_BATCH:,}. Are the name and type columns swapped?"
        )
    entity_of_row, first, levels = _identify(parent, name, type_code)
    count = len(first)
    entity_parent = pick(entity_of_row, parent[first], NO_ROW)

    retracts = ints(table["retracts"])
    standing = ~_taken_back(retracts, ints(table["step"]), entity_of_row, entity_parent, levels)
    owner_of_row = ints(np.where(standing, entity_of_row, NO_ROW))
    properties, entity_sets = property_sets(batch.entity_properties, owner_of_row, count)
    strength = np.where(standing, ints(table["strength"]), Strength.REFERS)
    strongest = _greatest(strength, entity_of_row, count)
    heard = strength == strongest[entity_of_row]
    provider = _agreed_provider(provider[heard], entity_of_row[heard], name, names, count)
    entities = DistinctEntities(
        parent=entity_parent,
        name=name[first],
        type=type_code[first],
        provider=entity_of_row[provider],
        strength=np.maximum(strongest, ints(properties != NO_ROW) * int(Strength.ANNOTATES)),
        retracts=_greatest(retracts, entity_of_row, count),
        properties=properties,
    )
    edges, edge_sets = _distinct_edges(batch, owner_of_row)
    return DistinctBatch(
        entities, edges, levels, names, types, entity_sets, edge_sets, entity_of_row, batch.tags
    )


def _identify(parent: Ints, name: Ints, type_code: Ints) -> tuple[Ints, Ints, list[Ints]]:
    """Each row's entity, each entity's first row, and the entities of each level."""
    entity_of_row = np.full(len(parent), NO_ROW, np.int32)
    first_rows, levels, count = [ints()], [], 0
    for rows in levels_of(parent):
        parents = pick(entity_of_row, parent[rows], NO_ROW)
        first, group = distinct_rows(parents, name[rows], type_code[rows])
        # Entities keep the input's order, which is the order of a table's columns.
        order = np.argsort(first)
        entity_of_row[rows] = count + np.argsort(order)[group]
        first_rows.append(rows[first[order]])
        levels.append(np.arange(count, count + len(first)))
        count += len(first)
    if (entity_of_row == NO_ROW).any():
        raise ValueError("The parents in a batch form a cycle.")
    return entity_of_row, np.concatenate(first_rows), levels


def _taken_back(
    retracts: Ints, step: Ints, entity_of_row: Ints, parent: Ints, levels: list[Ints]
) -> Mask:
    """The rows that a retraction in the batch itself cancels."""
    count = len(parent)
    whole = retracts == Retraction.ITSELF_AND_BELOW
    # The first step whose rows still stand, for each entity and for those below it.
    own = _greatest(np.where(whole, step + 1, 0), entity_of_row, count)
    below = _greatest(np.where(retracts == Retraction.BELOW, step, 0), entity_of_row, count)
    for level in levels:
        own[level] = np.maximum(own[level], pick(below, parent[level], 0))
        below[level] = np.maximum(below[level], own[level])
    taken_back: Mask = step < own[entity_of_row]
    return taken_back


def _agreed_provider(
    provider: Ints, entity_of_row: Ints, name: Ints, names: list[str], count: int
) -> Ints:
    """Where rows disagree the last name in the alphabet wins, so that order does not matter."""
    used = np.flatnonzero(np.bincount(provider))
    ranked = ints(sorted(used.tolist(), key=lambda row: names[name[row]]))
    rank = np.zeros(len(name), np.int32)
    rank[ranked] = np.arange(len(ranked))
    return ranked[_greatest(rank[provider], entity_of_row, count)]


def _greatest(values: Ints, group: Ints, count: int) -> Ints:
    greatest = np.zeros(count, np.int32)
    np.maximum.at(greatest, group, ints(values))
    return greatest


def _distinct_edges(batch: Batch, entity_of_row: Ints) -> tuple[DistinctEdges, list[str]]:
    table = batch.edges
    start, end = entity_of_row[ints(table["start"])], entity_of_row[ints(table["end"])]
    via, kind = pick(entity_of_row, ints(table["via"]), NO_ROW), ints(table["kind"])
    rows = np.flatnonzero((start != NO_ROW) & (end != NO_ROW))
    first, group = distinct_rows(start[rows], end[rows], kind[rows], via[rows])
    edge_of_row = np.full(len(table), NO_ROW, np.int32)
    edge_of_row[rows] = group
    properties, sets = property_sets(batch.edge_properties, edge_of_row, len(first))
    complete, hidden, retracted = (
        _greatest(ints(table[flag])[rows], group, len(first))
        for flag in ("complete", "hidden", "retracted")
    )
    kept = rows[first]
    edges = DistinctEdges(
        start[kept], end[kept], kind[kept], via[kept], complete, hidden, retracted, properties
    )
    return edges, sets
