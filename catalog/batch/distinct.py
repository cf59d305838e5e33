"""Reduces a batch to one row for each entity and edge, whatever its rows' order and repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from catalog import limits
from catalog.arrays import (
    NO_ROW,
    Ints,
    Mask,
    Rows,
    distinct_rows,
    distinct_rows_in_order,
    ints,
    levels_of,
    mask_of,
    pick,
)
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
    """A batch without repeats, in which each text is replaced by its position in a list."""

    entities: DistinctEntities  # level by level, roots first
    edges: DistinctEdges
    levels: list[Ints]  # the entities at each depth
    names: list[str]
    types: list[str]
    entity_property_sets: list[str]
    edge_property_sets: list[str]
    entity_of_row: Ints  # for each row of the batch as it was given
    tags: Sequence[TagRow]
    roles: Mapping[str, int]
    revives_mentions: bool


def make_distinct(batch: Batch) -> DistinctBatch:
    """Merge the rows that have the same parent, name and type, and likewise edges.

    The merged row has all their properties, and the greatest of their strengths.
    """
    table = batch.entities
    parent = ints(table["parent"])
    provider = ints(table["provider"])
    name, names = factorise(table["name"])
    type_code, types = factorise(table["type"])
    if len(types) > limits.TYPES_IN_BATCH:
        raise HeadwaterError(
            f"The input names {len(types):,} entity types; the limit is "
            f"{limits.TYPES_IN_BATCH:,}. Are the name and type columns swapped?"
        )
    entity_of_row, first_row, levels = _identify(parent, name, type_code)
    count = len(first_row)
    entity_parent = pick(entity_of_row, parent[first_row], NO_ROW)

    retracts = ints(table["retracts"])
    is_valid = ~_is_cancelled(retracts, ints(table["step"]), entity_of_row, entity_parent, levels)
    entity_of_valid_row = ints(np.where(is_valid, entity_of_row, NO_ROW))
    properties, entity_sets = property_sets(batch.entity_properties, entity_of_valid_row, count)
    strength = np.where(is_valid, ints(table["strength"]), Strength.REFERS)
    strongest = _greatest(strength, entity_of_row, count)
    is_strongest = strength == strongest[entity_of_row]
    provider = _choose_providers(
        provider[is_strongest], entity_of_row[is_strongest], name, names, count
    )
    # To give an entity properties is at least to annotate it.
    np.maximum(strongest, int(Strength.ANNOTATES), out=strongest, where=properties != NO_ROW)
    entities = DistinctEntities(
        parent=entity_parent,
        name=name[first_row],
        type=type_code[first_row],
        provider=entity_of_row[provider],
        strength=strongest,
        retracts=_greatest(retracts, entity_of_row, count),
        properties=properties,
    )
    edges, edge_sets = _distinct_edges(batch, entity_of_valid_row)
    return DistinctBatch(
        entities=entities,
        edges=edges,
        levels=levels,
        names=names,
        types=types,
        entity_property_sets=entity_sets,
        edge_property_sets=edge_sets,
        entity_of_row=entity_of_row,
        tags=batch.tags,
        roles=batch.roles,
        revives_mentions=batch.revives_mentions,
    )


def _identify(parent: Ints, name: Ints, type_code: Ints) -> tuple[Ints, Ints, list[Ints]]:
    """Each row's entity, each entity's first row, and the entities of each level."""
    entity_of_row = np.full(len(parent), NO_ROW, np.int32)
    first_rows = [ints()]
    levels = []
    count = 0
    for rows in levels_of(parent):
        parents = pick(entity_of_row, parent[rows], NO_ROW)
        # Entities keep the input's order, which is the order of a table's columns.
        first, group = distinct_rows_in_order(parents, name[rows], type_code[rows])
        entity_of_row[rows] = count + group
        first_rows.append(rows[first])
        levels.append(np.arange(count, count + len(first)))
        count += len(first)
    if (entity_of_row == NO_ROW).any():
        raise ValueError("The parents in a batch form a cycle.")
    return entity_of_row, np.concatenate(first_rows), levels


def _is_cancelled(
    retracts: Ints, step: Ints, entity_of_row: Ints, parent: Ints, levels: list[Ints]
) -> Mask:
    """For each row, whether a retraction in the batch itself takes it back."""
    count = len(parent)
    retracts_itself = retracts == Retraction.ITSELF_AND_BELOW
    # The first step whose rows are still valid: for each entity, and for those below it.
    valid_from = _greatest(np.where(retracts_itself, step + 1, 0), entity_of_row, count)
    valid_below = _greatest(np.where(retracts == Retraction.BELOW, step, 0), entity_of_row, count)
    for level in levels:
        valid_from[level] = np.maximum(valid_from[level], pick(valid_below, parent[level], 0))
        valid_below[level] = np.maximum(valid_below[level], valid_from[level])
    is_cancelled: Mask = step < valid_from[entity_of_row]
    return is_cancelled


def _choose_providers(
    provider: Ints, entity_of_row: Ints, name: Ints, names: list[str], count: int
) -> Ints:
    """The row of each entity's provider.

    Where its rows disagree, the last name in the alphabet wins, so that order does not matter.
    """
    used = np.flatnonzero(np.bincount(provider))
    by_name = ints(sorted(used.tolist(), key=lambda row: names[name[row]]))
    rank = np.zeros(len(name), np.int32)
    rank[by_name] = np.arange(len(by_name))
    return by_name[_greatest(rank[provider], entity_of_row, count)]


def _greatest(values: Ints, group: Ints, count: int) -> Ints:
    """The greatest value in each of `count` groups, and at least 0."""
    greatest = np.zeros(count, np.int32)
    np.maximum.at(greatest, group, ints(values))
    return greatest


def _distinct_edges(batch: Batch, entity_of_row: Ints) -> tuple[DistinctEdges, list[str]]:
    """The distinct edges and their property sets. An edge at a cancelled row is dropped."""
    table = batch.edges
    start = entity_of_row[ints(table["start"])]
    end = entity_of_row[ints(table["end"])]
    via = pick(entity_of_row, ints(table["via"]), NO_ROW)
    kind = ints(table["kind"])
    rows = np.flatnonzero((start != NO_ROW) & (end != NO_ROW))
    first, group = distinct_rows(start[rows], end[rows], kind[rows], via[rows])
    edge_of_row = np.full(len(table), NO_ROW, np.int32)
    edge_of_row[rows] = group
    properties, sets = property_sets(batch.edge_properties, edge_of_row, len(first))

    def in_any_row(flag: str) -> Ints:
        is_set = np.asarray(table[flag], np.bool_)[rows]
        return ints(mask_of(group[is_set], len(first)))

    kept = rows[first]
    edges = DistinctEdges(
        start=start[kept],
        end=end[kept],
        kind=kind[kept],
        via=via[kept],
        complete=in_any_row("complete"),
        hidden=in_any_row("hidden"),
        retracted=in_any_row("retracted"),
        properties=properties,
    )
    return edges, sets
