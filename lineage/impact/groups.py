"""Groups an answer's rows for people: columns under their dataset, ports under their script."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.vocabulary import Effect
from lineage.impact.answer import Impact, ImpactQuestion, ImpactRow, RolledUp


@dataclass(frozen=True)
class Group:
    """A dataset or a script, with the first few of the rows that roll up to it."""

    entity: EntityInfo
    effect: str
    hops: int
    member_count: int
    members: list[ImpactRow]

    @property
    def is_first_hop(self) -> bool:
        return self.hops == 1

    @property
    def members_not_shown(self) -> int:
        return self.member_count - len(self.members)


def groups_of(impact: Impact, members_shown: int) -> LazyList[Group]:
    """The answer's groups, nearest first."""
    rolled_up = impact.rolled_up
    return LazyList(len(rolled_up), lambda page: _describe(impact, rolled_up[page], members_shown))


def rows_in_group(impact: Impact, entity: int) -> LazyList[ImpactRow]:
    """The rows of one dataset or script, strongest first, each with the path that explains it."""
    members = impact.reached[impact.group_of_row == entity]
    order = np.lexsort((members.entity, members.hops, -members.effect))
    return impact.lazy_rows(members[order], explain=True)


def section_title(question: ImpactQuestion, *, first_hop: bool) -> str:
    """The heading over the groups that are one hop away, or over the others."""
    if question.upstream:
        return "Feeds it directly" if first_hop else "Further upstream"
    return "Will fail" if first_hop else "Data affected"


def section_size(impact: Impact, *, first_hop: bool) -> int:
    """How many groups are one hop away, or how many are not."""
    is_first_hop = impact.rolled_up.hops == 1
    return int(np.count_nonzero(is_first_hop == first_hop))


def _describe(impact: Impact, rolled_up: RolledUp, members_shown: int) -> list[Group]:
    members = _first_members(impact, rolled_up, members_shown)
    rows = zip(
        impact.reader.describe(rolled_up.entity),
        rolled_up.effect.tolist(),
        rolled_up.hops.tolist(),
        rolled_up.row_count.tolist(),
        strict=True,
    )
    return [
        Group(
            entity=entity,
            effect=Effect(effect).word,
            hops=hops,
            member_count=row_count,
            members=members[entity.id],
        )
        for entity, effect, hops, row_count in rows
    ]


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
