"""Rolls an answer's rows up to datasets and scripts, and sorts those into its sections."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from catalog.arrays import NO_ROW, Ints, Rows, ints, number_distinct
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.graph.closure import Reached


class Section(IntEnum):
    WILL_FAIL = 0
    MAY_FAIL = 1
    DATA_AFFECTED = 2
    FEEDS_DIRECTLY = 3
    FURTHER_UPSTREAM = 4

    @property
    def heading(self) -> str:
        return _WORDS[self][0]

    @property
    def meaning(self) -> str:
        return _WORDS[self][1]


_WORDS = {
    Section.WILL_FAIL: ("Will fail", "Reads it, writes it or needs it otherwise"),
    Section.MAY_FAIL: ("May fail", "Reads its table, and nobody knows which columns"),
    Section.DATA_AFFECTED: ("Data affected", "Further downstream"),
    Section.FEEDS_DIRECTLY: ("Feeds it directly", ""),
    Section.FURTHER_UPSTREAM: ("Further upstream", ""),
}


@dataclass(frozen=True)
class RolledUp(Rows):
    """The datasets and scripts that an answer's rows belong to, and those that will fail."""

    entity: Ints
    section: Ints
    effect: Ints  # the strongest among its rows
    hops: Ints  # the fewest among its rows
    row_count: Ints  # 0 for one that will fail and does not lie downstream
    failure: Ints  # its position among those that will fail, or NO_ROW


def roll_up(
    reader: CatalogReader, reached: Reached, group_of_row: Ints, failing: Ints | None
) -> RolledUp:
    """Sort by section and distance. Then datasets come before scripts, and strong effects first.

    `failing` is None for an answer that looks upstream.
    """
    failures = ints() if failing is None else failing
    entity, numbers = number_distinct(np.append(group_of_row, failures), len(reader.visible))
    group, group_of_failure = np.split(numbers, [len(group_of_row)])
    effect = np.zeros(len(entity), np.int8)
    np.maximum.at(effect, group, reached.effect)
    hops = np.full(len(entity), reached.hops.max(initial=0))
    np.minimum.at(hops, group, reached.hops)
    row_count = np.bincount(group, minlength=len(entity))
    failure = np.full(len(entity), NO_ROW)
    failure[group_of_failure] = np.arange(len(failures))

    if failing is None:
        section = np.where(hops == 1, Section.FEEDS_DIRECTLY, Section.FURTHER_UPSTREAM)
    else:
        section = np.select(
            [failure != NO_ROW, (hops == 1) & (effect == Effect.POSSIBLE)],
            [Section.WILL_FAIL, Section.MAY_FAIL],
            Section.DATA_AFFECTED,
        )
    is_process = reader.state.role[entity] == Role.PROCESS
    order = np.lexsort((-effect, is_process, hops, row_count == 0, section))
    rolled_up = RolledUp(
        entity=entity,
        section=section,
        effect=effect,
        hops=hops,
        row_count=row_count,
        failure=failure,
    )
    return rolled_up[order]
