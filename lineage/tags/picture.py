"""A small picture of a tag's spread: datasets in columns, by their distance from the origins."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import ints, match_rows
from catalog.entity import EntityInfo
from catalog.vocabulary import Effect, Role
from lineage.flows.links import one_hop
from lineage.tags.tagged import Tagged

MOST_COLUMNS = 5
MOST_ROWS = 7


@dataclass(frozen=True)
class Stage:
    hops: int
    datasets: list[tuple[EntityInfo, int]]  # each with how many of its columns hold the tag
    more: int


def stages_of(found: Tagged) -> tuple[list[Stage], set[tuple[int, int]]]:
    """The stages, and the pairs of shown datasets between which the tag flows."""
    tagging, reader = found.tagging, found.tagging.reader
    hops_of = np.full(len(reader.visible), MOST_COLUMNS - 1, np.int32)
    for kind in tagging.kinds_in_use(found.tag.pk):
        spread = tagging.spreads.of_tag[kind]
        hops_of[spread.inherited] = np.minimum(hops_of[spread.inherited], spread.hops)
    hops_of[found.own] = 0
    entities = found.entities
    entities = entities[(reader.state.role[entities] != Role.PROCESS) | (hops_of[entities] == 0)]
    units, group = np.unique(reader.roll_up(entities), return_inverse=True)
    columns = np.bincount(group[reader.state.role[entities] == Role.FIELD], minlength=len(units))
    stage_of = np.full(len(units), MOST_COLUMNS - 1, np.int32)
    np.minimum.at(stage_of, group, hops_of[entities])

    stages = []
    for hops in np.unique(stage_of).tolist():
        rows = np.flatnonzero(stage_of == hops)
        shown = np.sort(rows[np.argsort(-columns[rows], kind="stable")][:MOST_ROWS])
        datasets = list(zip(reader.describe(units[shown]), columns[shown].tolist(), strict=True))
        stages.append(Stage(hops, datasets, len(rows) - len(shown)))

    cards = ints([dataset.id for stage in stages for dataset, _ in stage.datasets])
    starts = reader.descendants(entities[np.isin(reader.roll_up(entities), cards)])
    links = one_hop(reader, ints(reader.roll_up(starts)), starts, upstream=False)
    ends = reader.roll_up(links.other)
    holds = (match_rows([links.other], [entities]) >= 0) | np.isin(ends, entities)
    kept = (
        (links.effect == Effect.DIRECT) & holds & np.isin([links.origin, ends], cards).all(axis=0)
    )
    return stages, set(zip(links.origin[kept].tolist(), ends[kept].tolist(), strict=True))
