"""What people read: columns under their dataset, ports under their script or routine."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Rows, ints, number_distinct
from catalog.entity import EntityInfo
from catalog.read.search.facets import FACETS
from catalog.vocabulary import Effect, Role
from catalog.words import as_noun, join_phrases, pluralise
from lineage.graph.closure import Reached
from lineage.impact.answer import Impact, ImpactRow

_TYPES_IN_SENTENCE = 5


@dataclass(frozen=True)
class Units(Rows):
    """Nearest first; at one distance datasets come before scripts, and strong effects first."""

    entity: Ints
    effect: Ints
    hops: Ints
    members: Ints


@dataclass(frozen=True)
class Group:
    entity: EntityInfo
    effect: str
    hops: int
    member_count: int
    members: list[ImpactRow]

    @property
    def is_first_hop(self) -> bool:
        return self.hops == 1

    @property
    def more(self) -> int:
        return self.member_count - len(self.members)


def roll_up(impact: Impact) -> Units:
    reached = impact.reached
    entity, group = number_distinct(impact.unit_of_row, len(impact.reader.visible))
    members = np.bincount(group, minlength=len(entity))
    effect = np.zeros(len(entity), np.int8)
    np.maximum.at(effect, group, reached.effect)
    hops = np.full(len(entity), reached.hops.max(initial=0))
    np.minimum.at(hops, group, reached.hops)
    is_process = impact.reader.state.role[entity] == Role.PROCESS
    return Units(entity, effect, hops, members)[np.lexsort((-effect, is_process, hops))]


def members_of(impact: Impact, unit: int) -> Reached:
    members = impact.reached[impact.unit_of_row == unit]
    return members[np.lexsort((members.entity, members.hops, -members.effect))]


def describe_groups(impact: Impact, units: Units, members_shown: int) -> list[Group]:
    unit_of_row = impact.unit_of_row
    rows = np.flatnonzero(np.isin(unit_of_row, units.entity))
    reached, unit_of_row = impact.reached[rows], unit_of_row[rows]
    order = np.lexsort((reached.entity, reached.hops, -reached.effect, unit_of_row))
    place_in_unit = np.arange(len(order)) - np.searchsorted(unit_of_row[order], unit_of_row[order])
    shown = order[place_in_unit < members_shown]
    members: dict[int, list[ImpactRow]] = {unit: [] for unit in units.entity.tolist()}
    for unit, row in zip(unit_of_row[shown].tolist(), impact.rows(reached[shown]), strict=True):
        members[unit].append(row)
    columns = (units.effect.tolist(), units.hops.tolist(), units.members.tolist())
    return [
        Group(entity, Effect(effect).word, hops, count, members[entity.id])
        for entity, effect, hops, count in zip(
            impact.reader.describe(units.entity), *columns, strict=True
        )
    ]


@dataclass(frozen=True)
class Summary:
    sentence: str
    owners: list[tuple[str, int]]
    has_scripts: bool
    fields: int
    datasets_with_fields: int
    fields_by_effect: dict[str, int]
    rows_by_effect: dict[str, int]


def summarise(impact: Impact, units: Units) -> Summary:
    state, reached = impact.reader.state, impact.reached
    fields = reached[state.role[reached.entity] == Role.FIELD]
    owners = FACETS["owner"].counts(impact.reader, units.entity)
    to_tell = pluralise(len(owners), "owner") + ("" if impact.question.upstream else " to tell")
    return Summary(
        sentence=_sentence(impact, units) + (f"; {to_tell}" if owners else ""),
        owners=owners,
        has_scripts=bool((state.role[units.entity] == Role.PROCESS).any()),
        fields=len(fields),
        datasets_with_fields=len(
            number_distinct(state.rolls_up_to[fields.entity], len(state.rolls_up_to))[0]
        ),
        fields_by_effect=_by_effect(fields),
        rows_by_effect=_by_effect(reached),
    )


def _by_effect(reached: Reached) -> dict[str, int]:
    counts = np.bincount(reached.effect, minlength=max(Effect) + 1)
    return {effect.word: int(counts[effect]) for effect in reversed(Effect) if counts[effect]}


def _sentence(impact: Impact, units: Units) -> str:
    """Such as "14 tables, 3 reports and 9 scripts in 4 systems"."""
    if not len(units):
        return ""
    state, type_names = impact.reader.state, impact.reader.snapshot.type_names
    types = ints(state.type[units.entity])
    counts = Counter(dict(zip(*np.unique(types, return_counts=True), strict=True)))
    of_process = set(types[state.role[units.entity] == Role.PROCESS].tolist())
    commonest = sorted(counts.most_common(_TYPES_IN_SENTENCE), key=lambda t: t[0] in of_process)
    phrases = [pluralise(int(count), as_noun(type_names[type_id])) for type_id, count in commonest]
    if others := len(units) - sum(count for _, count in commonest):
        phrases.append(pluralise(int(others), "other"))
    systems = len(np.unique(impact.reader.providers_of(units.entity)))
    return f"{join_phrases(phrases)} in {pluralise(systems, 'system')}"
