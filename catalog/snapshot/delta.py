"""The rows that stand at one revision, read whole or brought forward from an earlier one."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from django.db.models import Q, QuerySet

from catalog.arrays import Ints, Mask, ints
from catalog.database.bulk import read_columns, read_rows
from catalog.models import Claim, Edge, Entity, Revision
from catalog.models.history import valid_at
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows
from catalog.vocabulary import Strength

R = TypeVar("R", EntityRows, ClaimRows, EdgeRows)


@dataclass(frozen=True)
class ValidRows:
    entities: EntityRows  # row n is entity n
    claims: ClaimRows
    edges: EdgeRows
    undeclared: Mask  # a source has declared it and then dropped that, other than by an undo


def no_rows() -> ValidRows:
    root = EntityRows(*[ints([0])] * 4)
    return ValidRows(root, ClaimRows.none(), EdgeRows.none(), np.zeros(1, np.bool_))


@dataclass(frozen=True)
class Delta:
    """What came and what ended between two revisions."""

    entities: EntityRows
    claims: ClaimRows
    edges: EdgeRows
    ended_claims: Ints
    ended_edges: Ints
    undeclared: Ints

    @property
    def size(self) -> int:
        return len(self.entities) + len(self.claims) + len(self.edges)


def read_delta(ledger: ValidRows, since: int, revision: int) -> Delta:
    """Rows only end and never change, so no transaction is needed to read them consistently."""
    last = Revision.objects.filter(id=revision).values("last_entity")
    ended = Q(until__gt=since, until__lte=revision)
    ended_claims, entity, strength, undone = read_columns(
        Claim.objects.filter(ended), "id", "entity", "strength", "until__undoes"
    )
    return Delta(
        entities=_later(Entity.objects.filter(id__lte=last), ledger.entities),
        claims=_later(Claim.objects.filter(valid_at(revision)), ledger.claims),
        edges=_later(Edge.objects.filter(valid_at(revision)), ledger.edges),
        ended_claims=ended_claims,
        ended_edges=read_columns(Edge.objects.filter(ended), "id")[0],
        undeclared=entity[(strength == Strength.DECLARES) & (undone == 0)],
    )


def _later(table: QuerySet[Any], known: R) -> R:
    """Ids grow with revisions, so the primary key finds what is new."""
    return read_rows(table.filter(id__gt=int(known.id[-1]) if len(known) else 0), type(known))


def apply_delta(ledger: ValidRows, delta: Delta) -> ValidRows:
    undeclared = np.append(ledger.undeclared, np.zeros(len(delta.entities), np.bool_))
    undeclared[delta.undeclared] = True
    return ValidRows(
        entities=_updated(ledger.entities, delta.entities, ints()),
        claims=_updated(ledger.claims, delta.claims, delta.ended_claims),
        edges=_updated(ledger.edges, delta.edges, delta.ended_edges),
        undeclared=undeclared,
    )


def _updated(rows: R, new: R, ended: Ints) -> R:
    if len(ended):
        rows = rows[~np.isin(rows.id, ended)]
    if (np.diff(new.id) < 0).any():
        new = new[np.argsort(new.id)]
    return rows.joined([rows, new]) if len(new) else rows
