"""Guessing which removed entities came back under another name."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np

from catalog.arrays import Groups, Ints, ints
from catalog.batch.properties import decode
from catalog.entity import EntityInfo
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import follow_redirects
from catalog.vocabulary import Role
from catalog.words import join_phrases
from lineage.diff.comparison import Comparison
from lineage.diff.links import Pairs

_MOST_PAIRS = 50_000  # past this, the siblings that changed least are still compared


@dataclass(frozen=True)
class LikelyRename:
    old: EntityInfo
    new: EntityInfo
    reason: str

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.old.id,
            "path": self.old.path,
            "new_name": self.new.name,
            "reason": self.reason,
        }


@dataclass(frozen=True)
class _Traits:
    entity: EntityInfo
    parts: frozenset[int]  # its children's names
    links: frozenset[tuple[bool, int]]
    facts: PropertySet


def likely_renames(comparison: Comparison) -> list[LikelyRename]:
    before, after, entities = comparison.before, comparison.after, comparison.entities
    gone = entities.removed[follow_redirects(entities.removed, after.revision) == entities.removed]
    olds, news = _by_parent(before, gone), _by_parent(after, entities.added)
    families, pairs = [], 0
    for key in sorted(olds.keys() & news.keys(), key=lambda k: len(olds[k]) * len(news[k])):
        if (pairs := pairs + len(olds[key]) * len(news[key])) <= _MOST_PAIRS:
            families.append(key)
    old = _traits(
        before, ints([e for key in families for e in olds[key]]), comparison.links.removed
    )
    new = _traits(after, ints([e for key in families for e in news[key]]), comparison.links.added)
    scored = [
        (score, a, b, reason)
        for key in families
        for a, b in product(olds[key], news[key])
        for score, reason in [
            _likeness(old[a], new[b], is_only=len(olds[key]) == len(news[key]) == 1)
        ]
        if score >= 1
    ]
    found = []
    for _, a, b, reason in sorted(scored, key=lambda pair: -pair[0]):
        if a in old and b in new:
            found.append(LikelyRename(old.pop(a).entity, new.pop(b).entity, reason))
    return found


def _by_parent(reader: CatalogReader, entities: Ints) -> dict[tuple[int, int], list[int]]:
    parent, role = reader.state.tree.parent, reader.state.role
    tops = entities[~np.isin(parent[entities], entities) & (role[entities] != Role.PROCESS)]
    groups = defaultdict(list)
    for entity, *key in zip(tops.tolist(), parent[tops].tolist(), role[tops].tolist(), strict=True):
        groups[key[0], key[1]].append(entity)
    return groups


def _traits(reader: CatalogReader, entities: Ints, links: Pairs) -> dict[int, _Traits]:
    if not len(entities):
        return {}
    sets, name_of = reader.snapshot.properties(entities), reader.state.rows.entities.name
    out, into = (Groups.by(ends, len(name_of)) for ends in (links.start, links.end))
    return {
        entity.id: _Traits(
            entity,
            frozenset(name_of[reader.children(entity.id)].tolist()),
            frozenset([(True, e) for e in links.end[out.of(ints([entity.id]))].tolist()])
            | {(False, e) for e in links.start[into.of(ints([entity.id]))].tolist()},
            PropertySet(decode(sets.texts[place])),
        )
        for entity, place in zip(reader.describe(entities), sets.of_entity.tolist(), strict=True)
    }


def _likeness(old: _Traits, new: _Traits, *, is_only: bool) -> tuple[float, str]:
    """Each sign has a weight, and 1 in all is enough."""
    from rapidfuzz import fuzz

    names = [traits.entity.name.casefold()[:200] for traits in (old, new)]
    spelling = (
        max(
            fuzz.ratio(*names),
            80 * (min(names, key=len) in max(names, key=len)) * (min(map(len, names)) > 2),
        )
        / 100
    )
    same_type = old.facts.data_type == new.facts.data_type
    signs = {
        "the same contents": 2 * _shared(old.parts, new.parts),
        "the same lineage": 2 * _shared(old.links, new.links),
        "the same position": 0.5
        * (old.facts.order is not None and old.facts.order == new.facts.order and same_type),
        "a similar name": spelling * (spelling >= 0.7),
    }
    reasons = join_phrases([sign for sign, weight in signs.items() if weight >= 0.5])
    return (sum(signs.values()) + 0.3 * is_only) * bool(reasons), f"It has {reasons}."


def _shared(these: frozenset[object], those: frozenset[object]) -> float:
    return len(these & those) / len(these | those) if these and those else 0
