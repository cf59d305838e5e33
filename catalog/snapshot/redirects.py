"""Following what merges left behind."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, ints, match_rows
from catalog.database.bulk import among, read_columns, read_rows
from catalog.models.history import OPEN, Redirect, valid_at
from catalog.snapshot.rows import RedirectRows


@dataclass(frozen=True)
class Redirects:
    rows: RedirectRows

    @classmethod
    def load(cls, revision: int | None = None) -> "Redirects":
        when = OPEN if revision is None else valid_at(revision)
        return cls(read_rows(Redirect.objects.filter(when), RedirectRows))

    def follow(self, entities: Ints) -> Ints:
        """A survivor may have been merged in its turn. No merge leaves a cycle."""
        entities = ints(entities).copy()
        while (moved := (row := match_rows([entities], [self.rows.old])) != NO_ROW).any():
            entities[moved] = self.rows.new[row[moved]]
        return entities


def follow_redirects(entities: Ints, revision: int) -> Ints:
    """For a few entities, without reading every redirect."""
    found, asked = [RedirectRows.none()], entities
    while len(asked):
        stored = Redirect.objects.filter(valid_at(revision), old__in=among(np.unique(asked)))
        found.append(read_rows(stored, RedirectRows))
        asked = found[-1].new
    return Redirects(RedirectRows.joined(found)).follow(entities)


def with_former_ids(entity: int) -> Ints:
    """The entity, and those that were merged into it."""
    found = [ints([entity])]
    while len(found[-1]):
        found += read_columns(Redirect.objects.filter(OPEN, new__in=among(found[-1])), "old")
    return np.concatenate(found)
