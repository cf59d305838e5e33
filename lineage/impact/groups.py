"""Groups an answer's rows for people: columns under their dataset, ports under their script."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW
from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.vocabulary import Effect
from lineage.impact.answer import Impact, ImpactRow
from lineage.impact.sections import RolledUp, Section
from lineage.needs.failures import Failure, describe_failures


@dataclass(frozen=True)
class Group:
    """A dataset or a script, with the first few of the rows that roll up to it."""

    entity: EntityInfo
    section: Section
    effect: str  # empty, like its hops and rows, if it does not lie downstream
    hops: int | None
    member_count: int
    members: list[ImpactRow]
    failure: Failure | None

    @property
    def members_not_shown(self) -> int:
        return self.member_count - len(self.members)


def groups_of(impact: Impact, members_shown: int) -> LazyList[Group]:
    """The answer's groups, by section and then nearest first."""
    rolled_up = impact.rolled_up
    return LazyList(len(rolled_up), lambda page: _describe(impact, rolled_up[page], members_shown))


def rows_in_group(impact: Impact, entity: int) -> LazyList[ImpactRow]:
    """The rows of one dataset or script, strongest first, each with the path that explains it."""
    members = impact.reached[impact.group_of_row == entity]
    order = np.lexsort((members.entity, members.hops, -members.effect))
    return impact.lazy_rows(members[order], explain=True)


def section_size(impact: Impact, section: Section) -> int:
    return int(np.count_nonzero(impact.rolled_up.section == section))


def _describe(impact: Impact, rolled_up: RolledUp, members_shown: int) -> list[Group]:
    members = _first_members(impact, rolled_up, members_shown)
    failures = _failures(impact, rolled_up)
    rows = zip(
        impact.reader.describe(rolled_up.entity),
        rolled_up.section.tolist(),
        rolled_up.effect.tolist(),
        rolled_up.hops.tolist(),
        rolled_up.row_count.tolist(),
        strict=True,
    )
    return [
        Group(
            entity=entity,
            section=Section(section),
            effect=Effect(effect).word if row_count else "",
            hops=hops if row_count else None,
            member_count=row_count,
            members=members[entity.id],
            failure=failures.get(entity.id),
        )
        for entity, section, effect, hops, row_count in rows
    ]


def _failures(impact: Impact, rolled_up: RolledUp) -> dict[int, Failure]:
    positions = rolled_up.failure[rolled_up.failure != NO_ROW]
    if not len(positions):
        return {}
    failures = describe_failures(impact.reader, impact.failures.rows[positions])
    return {failure.entity.id: failure for failure in failures}


def _first_members(impact: Impact, rolled_up: RolledUp, most: int) -> dict[int, list[ImpactRow]]:
    """The strongest and nearest rows of each of these groups."""
    positions = np.flatnonzero(np.isin(impact.group_of_row, rolled_up.entity))
    reached = impact.reached[positions]
    groups = impact.group_of_row[positions]
    order = np.lexsort((reached.entity, reached.hops, -reached.effect, groups))
    rank_in_group = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    shown = order[rank_in_group < most]

    members = defaultdict(list)
    for group, row in zip(groups[shown].tolist(), impact.rows(reached[shown]), strict=True):
        members[group].append(row)
    return members
