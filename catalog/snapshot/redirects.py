"""Follows the redirects that merges leave, from an old entity to the one that survived."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from catalog.arrays import NO_ROW, Ints, ints, match_rows
from catalog.database.bulk import among, read_columns, read_rows
from catalog.database.plain_sql import fetch_among
from catalog.models.history import OPEN, Redirect, valid_at
from catalog.snapshot.rows import RedirectRows


@dataclass(frozen=True)
class Redirects:
    rows: RedirectRows

    @classmethod
    def load(cls, revision: int | None = None) -> Self:
        """Read every redirect that is valid at the revision; by default, now."""
        is_valid = OPEN if revision is None else valid_at(revision)
        return cls(read_rows(Redirect.objects.filter(is_valid), RedirectRows))

    def follow(self, entities: Ints) -> Ints:
        """Replace each id with its survivor's, through any chain of merges. None is a cycle."""
        entities = ints(entities).copy()
        while True:
            redirect = match_rows([entities], [self.rows.old])
            is_merged = redirect != NO_ROW
            if not is_merged.any():
                return entities
            entities[is_merged] = self.rows.new[redirect[is_merged]]


def follow_redirects(entities: Ints, revision: int) -> Ints:
    """Replace each id with its survivor's, reading only the redirects that this needs."""
    if not fetch_among("SELECT id FROM catalog_redirect WHERE old_id IN", np.unique(entities)):
        return ints(entities).copy()  # as nearly always, none was ever merged
    chains = [RedirectRows.none()]
    frontier = entities
    while len(frontier):
        stored = Redirect.objects.filter(valid_at(revision), old__in=among(np.unique(frontier)))
        redirects = read_rows(stored, RedirectRows)
        chains.append(redirects)
        frontier = redirects.new
    return Redirects(RedirectRows.joined(chains)).follow(entities)


def with_former_ids(entity: int) -> Ints:
    """The entity, and all those that were merged into it."""
    found = []
    frontier = ints([entity])
    while len(frontier):
        found.append(frontier)
        (frontier,) = read_columns(Redirect.objects.filter(OPEN, new__in=among(frontier)), "old")
    return np.concatenate(found)
