"""Outlines a tag's spread: its main datasets, in stages by their distance from the origins."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, ints, match_rows
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.flows.links import one_hop
from lineage.tags.tagged import Tagged

MOST_HOPS = 4  # the last stage also has all that lies further
_DATASETS_PER_STAGE = 7


@dataclass(frozen=True)
class StageDataset:
    entity: EntityInfo
    columns: int  # how many of its columns hold the tag


@dataclass(frozen=True)
class Stage:
    hops: int
    datasets: list[StageDataset]  # those with the most tagged columns
    more: int  # how many others there are


@dataclass(frozen=True)
class Outline:
    stages: list[Stage]
    links: set[tuple[int, int]]  # pairs of shown datasets: the tag flows from the first


def outline_of(tagged: Tagged) -> Outline:
    reader = tagged.entity_tags.reader
    hops = _hops_from_origins(tagged)
    holders = tagged.entities
    # A script shows only if the tag starts there.
    holders = holders[(reader.state.role[holders] != Role.PROCESS) | (hops[holders] == 0)]
    stages = _stages(reader, holders, hops[holders])
    shown = ints([dataset.entity.id for stage in stages for dataset in stage.datasets])
    return Outline(stages, _links(reader, holders, shown))


def _hops_from_origins(tagged: Tagged) -> Ints:
    """For each entity id, the hops from the nearest origin, up to `MOST_HOPS`."""
    entity_tags = tagged.entity_tags
    hops = np.full(len(entity_tags.reader.visible), MOST_HOPS, np.int32)
    for kind in entity_tags.kinds_in_use(tagged.tag.pk):
        spread = entity_tags.propagation.of_tag[kind]
        hops[spread.inherited] = np.minimum(hops[spread.inherited], spread.hops)
    hops[tagged.own] = 0
    return hops


def _stages(reader: CatalogReader, holders: Ints, holder_hops: Ints) -> list[Stage]:
    datasets, dataset_of_holder = np.unique(reader.roll_up(holders), return_inverse=True)
    is_column = reader.state.role[holders] == Role.FIELD
    columns = np.bincount(dataset_of_holder[is_column], minlength=len(datasets))
    dataset_hops = np.full(len(datasets), MOST_HOPS, np.int32)
    np.minimum.at(dataset_hops, dataset_of_holder, holder_hops)

    stages = []
    for hops in np.unique(dataset_hops).tolist():
        in_stage = np.flatnonzero(dataset_hops == hops)
        most_columns_first = in_stage[np.argsort(-columns[in_stage], kind="stable")]
        shown = np.sort(most_columns_first[:_DATASETS_PER_STAGE])
        described = zip(reader.describe(datasets[shown]), columns[shown].tolist(), strict=True)
        stage_datasets = [StageDataset(entity, count) for entity, count in described]
        stages.append(Stage(hops, stage_datasets, more=len(in_stage) - len(shown)))
    return stages


def _links(reader: CatalogReader, holders: Ints, shown: Ints) -> set[tuple[int, int]]:
    starts = reader.descendants(holders[np.isin(reader.roll_up(holders), shown)])
    links = one_hop(reader, ints(reader.roll_up(starts)), starts, upstream=False)
    ends = reader.roll_up(links.other)
    ends_at_holder = (match_rows([links.other], [holders]) != NO_ROW) | np.isin(ends, holders)
    joins_shown = np.isin(links.origin, shown) & np.isin(ends, shown)
    is_kept = (links.effect == Effect.DIRECT) & ends_at_holder & joins_shown
    return set(zip(links.origin[is_kept].tolist(), ends[is_kept].tolist(), strict=True))
