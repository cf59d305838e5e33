"""A search's results, best first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.entities import naming
from catalog.entities.describe import EntityInfo, describe
from catalog.search.facets import FACETS, Divider
from catalog.search.matching import MOST_WORDS, Matches, matching
from catalog.search.postings import postings_of
from catalog.search.query import Query
from catalog.vocabulary import Role
from catalog.words import words_in

_ROLE_ORDER = np.argsort([Role.DATASET, Role.FIELD, Role.TERM, Role.CONTAINER, Role.PROCESS])


@dataclass(frozen=True)
class Results:
    view: View
    facets: Mapping[str, Divider]
    query: Query
    matches: Matches
    forgave_typos: bool

    @property
    def total(self) -> int:
        return len(self.matches)

    def ranked(self, offset: int, limit: int) -> Ints:
        state, entities = self.view.state, self.matches.entity
        end = min(offset + limit, len(entities))
        if offset >= end:
            return ints()
        role = state.role[entities]
        is_inside_script = (role == Role.PROCESS) & (state.unit[entities] != entities)
        letters = postings_of(self.view.snapshot).letters[state.ledger.entities.name[entities]]
        rank = (is_inside_script * 8 + self.matches.closeness) * 8 + _ROLE_ORDER[role]
        keys = (rank * 1024 + np.minimum(letters, 1023)) << 32 | entities
        return ints(np.sort(np.partition(keys, end - 1)[:end])[offset:] & 0xFFFFFFFF)

    def page(self, offset: int, limit: int) -> list[EntityInfo]:
        return describe(self.view, self.ranked(offset, limit))

    def facet(self, name: str) -> list[tuple[str, int]]:
        return self.facets[name].counts(self.view, self.matches.entity)

    def as_json(self, offset: int, limit: int) -> dict[str, Any]:
        return {
            "total": self.total,
            "approximate": self.forgave_typos,
            "results": [entity.as_json() for entity in self.page(offset, limit)],
        }


def search(view: View, typed: str, facets: Mapping[str, Divider] = FACETS) -> Results:
    query = Query.parse(typed, facets)
    words = list(dict.fromkeys(words_in(query.text)))[:MOST_WORDS]
    found = _filtered(view, facets, query, _as_typed(view, query, words))
    if len(found) or not words:
        return Results(view, facets, query, found, forgave_typos=False)
    found = _filtered(view, facets, query, matching(view, words, forgive_typos=True))
    return Results(view, facets, query, found, forgave_typos=len(found) > 0)


def _as_typed(view: View, query: Query, words: list[str]) -> Matches:
    if not query.text:
        everything = np.flatnonzero(view.visible) if query.filters else ints()
        return Matches(everything, np.zeros(len(everything), np.int64))
    found = matching(view, words, forgive_typos=False) if words else Matches(ints(), ints())
    named = naming.matches(view, query.text)
    named = named[view.visible[named]]
    others = found[~np.isin(found.entity, named)] if len(named) else found
    return Matches.joined([Matches(named, np.zeros(len(named), np.int64)), others])


def _filtered(view: View, facets: Mapping[str, Divider], query: Query, found: Matches) -> Matches:
    for name, facet in facets.items():
        if values := query.values(name):
            found = found[facet.keeps(view, found.entity, values)]
    return found
