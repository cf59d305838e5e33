"""Guesses which removed entities came back under another name."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np

from catalog.arrays import Groups, Ints, ints
from catalog.entity import EntityInfo
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role
from catalog.words import join_phrases
from lineage.diff.comparison import Comparison
from lineage.diff.links import EntityPairs

_MOST_PAIRS = 50_000  # past this, the siblings that changed least are still compared
_LONGEST_NAME = 200  # the rest of a name is not compared

# Each sign of a rename has a weight, and a pair's score is their sum.
_ENOUGH_SCORE = 1
_WEIGHT_WORTH_NAMING = 0.5
_ONLY_CANDIDATE_WEIGHT = 0.3
_LEAST_NAME_SIMILARITY = 0.7
_CONTAINED_NAME_SIMILARITY = 0.8


@dataclass(frozen=True)
class LikelyRename:
    old: EntityInfo
    new: EntityInfo
    reason: str


@dataclass(frozen=True)
class _Siblings:
    """The entities of one role that were removed from, and added to, one parent."""

    removed: list[int]
    added: list[int]

    @property
    def pair_count(self) -> int:
        return len(self.removed) * len(self.added)


@dataclass(frozen=True)
class _Traits:
    """What is compared of a removed or an added entity."""

    entity: EntityInfo
    child_names: frozenset[int]
    links: frozenset[tuple[str, int]]  # the direction and the far end of each changed link
    properties: PropertySet


def likely_renames(comparison: Comparison) -> list[LikelyRename]:
    """Pair removed entities with added siblings that resemble them, the likeliest pair first."""
    groups = _sibling_groups(comparison)
    removed = ints([entity for group in groups for entity in group.removed])
    added = ints([entity for group in groups for entity in group.added])
    old_traits = _traits_of(comparison.before, removed, comparison.links.removed)
    new_traits = _traits_of(comparison.after, added, comparison.links.added)

    scored = []
    for group in groups:
        for old, new in product(group.removed, group.added):
            signs = _signs_of_rename(old_traits[old], new_traits[new])
            reasons = [sign for sign, weight in signs.items() if weight >= _WEIGHT_WORTH_NAMING]
            score = sum(signs.values())
            if group.pair_count == 1:
                score += _ONLY_CANDIDATE_WEIGHT
            if reasons and score >= _ENOUGH_SCORE:
                reason = f"It has {join_phrases(reasons)}."
                rename = LikelyRename(old_traits[old].entity, new_traits[new].entity, reason)
                scored.append((score, rename))

    renames = []
    paired: set[int] = set()
    for _, rename in sorted(scored, key=lambda candidate: -candidate[0]):
        ids = {rename.old.id, rename.new.id}
        if paired.isdisjoint(ids):
            paired |= ids
            renames.append(rename)
    return renames


def _sibling_groups(comparison: Comparison) -> list[_Siblings]:
    """The groups in which to look for renames, smallest first, up to `_MOST_PAIRS` pairs in all."""
    removed = comparison.entities.removed
    not_yet_renamed = removed[comparison.after.follow_redirects(removed) == removed]
    old = _by_parent_and_role(comparison.before, not_yet_renamed)
    new = _by_parent_and_role(comparison.after, comparison.entities.added)
    groups = [_Siblings(old[key], new[key]) for key in old.keys() & new.keys()]

    chosen = []
    pair_count = 0
    for group in sorted(groups, key=lambda group: group.pair_count):
        pair_count += group.pair_count
        if pair_count > _MOST_PAIRS:
            break
        chosen.append(group)
    return chosen


def _by_parent_and_role(reader: CatalogReader, entities: Ints) -> dict[tuple[int, int], list[int]]:
    """Group the entities, leaving out processes and those whose parent is among them too."""
    parents = reader.state.tree.parent
    roles = reader.state.role
    tops = entities[~np.isin(parents[entities], entities) & (roles[entities] != Role.PROCESS)]
    groups = defaultdict(list)
    for entity, parent, role in zip(
        tops.tolist(), parents[tops].tolist(), roles[tops].tolist(), strict=True
    ):
        groups[parent, role].append(entity)
    return groups


def _traits_of(reader: CatalogReader, entities: Ints, links: EntityPairs) -> dict[int, _Traits]:
    if not len(entities):
        return {}
    properties = reader.properties(entities)
    name_ids = reader.state.rows.entities.name
    outgoing = Groups.by(links.start, len(name_ids))
    incoming = Groups.by(links.end, len(name_ids))

    traits = {}
    for entity in reader.describe(entities):
        key = ints([entity.id])
        targets = [("to", end) for end in links.end[outgoing.of(key)].tolist()]
        inputs = [("from", start) for start in links.start[incoming.of(key)].tolist()]
        traits[entity.id] = _Traits(
            entity=entity,
            child_names=frozenset(name_ids[reader.children(entity.id)].tolist()),
            links=frozenset(targets + inputs),
            properties=properties[entity.id],
        )
    return traits


def _signs_of_rename(old: _Traits, new: _Traits) -> dict[str, float]:
    """The weight of each sign that `new` is `old` under another name."""
    has_same_position = (
        old.properties.order is not None
        and old.properties.order == new.properties.order
        and old.properties.data_type == new.properties.data_type
    )
    similarity = _name_similarity(old.entity.name, new.entity.name)
    return {
        "the same contents": 2 * _overlap(old.child_names, new.child_names),
        "the same lineage": 2 * _overlap(old.links, new.links),
        "the same position": 0.5 if has_same_position else 0,
        "a similar name": similarity if similarity >= _LEAST_NAME_SIMILARITY else 0,
    }


def _name_similarity(one: str, other: str) -> float:
    """How alike two names are, from 0 to 1. It is high if one contains the other."""
    from rapidfuzz import fuzz  # slow to import

    one = one.casefold()[:_LONGEST_NAME]
    other = other.casefold()[:_LONGEST_NAME]
    similarity = fuzz.ratio(one, other) / 100
    shorter, longer = sorted([one, other], key=len)
    if len(shorter) > 2 and shorter in longer:
        return max(similarity, _CONTAINED_NAME_SIMILARITY)
    return similarity


def _overlap(these: frozenset[object], those: frozenset[object]) -> float:
    """The share of all their members that two sets have in common."""
    return len(these & those) / len(these | those) if these and those else 0
