"""Reads the rows that are valid at one revision, by bringing an earlier revision's forward."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from django.db.models import Q, QuerySet

from catalog.arrays import Ints, Mask, ints
from catalog.database.bulk import read_columns, read_rows
from catalog.models import Claim, Edge, Entity, Revision
from catalog.models.history import OPEN, valid_at
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows
from catalog.vocabulary import Strength

R = TypeVar("R", EntityRows, ClaimRows, EdgeRows)


@dataclass(frozen=True)
class ValidRows:
    """Every entity, and the claims and edges that are valid at one revision, in order of id."""

    entities: EntityRows  # row n is entity n
    claims: ClaimRows
    edges: EdgeRows
    undeclared: Mask  # a source has declared it and then dropped that, other than by an undo


def no_rows() -> ValidRows:
    """The rows of the empty catalog, which has only entity 0, the parent of the providers."""
    zero = ints([0])
    root = EntityRows(id=zero, parent=zero, name=zero, twin=zero)
    return ValidRows(root, ClaimRows.none(), EdgeRows.none(), undeclared=np.zeros(1, np.bool_))


@dataclass(frozen=True)
class Delta:
    """The rows that began, and the ids of those that ended, between two revisions."""

    entities: EntityRows
    claims: ClaimRows
    edges: EdgeRows
    ended_claims: Ints
    ended_edges: Ints
    undeclared: Ints  # the entities whose declaration ended, other than by an undo

    @property
    def size(self) -> int:
        """How many rows began."""
        return len(self.entities) + len(self.claims) + len(self.edges)


def last_lineage_revision(before: int) -> int:
    """The last revision before this one that changed claims or edges, or 0."""
    return Revision.objects.filter(id=before - 1).values_list("lineage", flat=True).first() or 0


def read_delta(rows: ValidRows, since: int, revision: int) -> Delta:
    """Read what changed from revision `since`, whose rows are given, up to `revision`.

    Rows only end and never change, so no transaction is needed to read them consistently.
    """
    last_entity = Revision.objects.filter(id=revision).values("last_entity")
    # SQLite uses the indexes of ended rows only if their condition is spelt out.
    ended = ~OPEN & Q(until__gt=since, until__lte=revision)
    ended_claims, entity, strength, undone = read_columns(
        Claim.objects.filter(ended), "id", "entity", "strength", "until__undoes"
    )
    return Delta(
        entities=_read_newer(Entity.objects.filter(id__lte=last_entity), rows.entities),
        claims=_read_newer(Claim.objects.filter(valid_at(revision)), rows.claims),
        edges=_read_newer(Edge.objects.filter(valid_at(revision)), rows.edges),
        ended_claims=ended_claims,
        ended_edges=read_columns(Edge.objects.filter(ended), "id")[0],
        undeclared=entity[(strength == Strength.DECLARES) & (undone == 0)],
    )


def _read_newer(queryset: QuerySet[Any], known: R) -> R:
    """Read the rows that came after the known ones. Ids grow with revisions."""
    last_id = int(known.id[-1]) if len(known) else 0
    return read_rows(queryset.filter(id__gt=last_id), type(known))


def apply_delta(rows: ValidRows, delta: Delta) -> ValidRows:
    """The rows after the delta. A table that it leaves alone is shared, not copied."""
    undeclared = np.append(rows.undeclared, np.zeros(len(delta.entities), np.bool_))
    undeclared[delta.undeclared] = True
    return ValidRows(
        entities=_updated(rows.entities, delta.entities, ints()),
        claims=_updated(rows.claims, delta.claims, delta.ended_claims),
        edges=_updated(rows.edges, delta.edges, delta.ended_edges),
        undeclared=undeclared,
    )


def _updated(rows: R, new: R, ended_ids: Ints) -> R:
    if len(ended_ids):
        rows = rows[~np.isin(rows.id, ended_ids)]
    if (np.diff(new.id) < 0).any():
        new = new[np.argsort(new.id)]
    if not len(rows):  # a first import's rows are too many to copy for nothing
        return type(new)(*map(ints, new.columns().values()))
    return rows.joined([rows, new]) if len(new) else rows
