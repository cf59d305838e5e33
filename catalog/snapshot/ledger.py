"""The rows that stand at one revision, read whole or brought forward from an earlier one."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from django.db.models import Q, QuerySet

from catalog.arrays import Ints, Mask, ints
from catalog.database.bulk import read_columns, read_rows
from catalog.history.models import standing_at
from catalog.history.rows import ClaimRows, EdgeRows, EntityRows
from catalog.models import Claim, Edge, Entity, Revision
from catalog.vocabulary import Strength

R = TypeVar("R", EntityRows, ClaimRows, EdgeRows)


@dataclass(frozen=True)
class Ledger:
    entities: EntityRows  # row n is entity n
    claims: ClaimRows
    edges: EdgeRows
    once_declared: Mask


def empty_ledger() -> Ledger:
    root = EntityRows(*[ints([0])] * 4)
    return Ledger(root, ClaimRows(*[ints()] * 7), EdgeRows(*[ints()] * 9), np.zeros(1, np.bool_))


@dataclass(frozen=True)
class Delta:
    """What came and what ended between two revisions."""

    entities: EntityRows
    claims: ClaimRows
    edges: EdgeRows
    ended_claims: Ints
    ended_edges: Ints
    briefly_declared: Ints  # entities with a declaration that may have both come and ended


def read_delta(ledger: Ledger, since: int, revision: int) -> Delta:
    """Rows only end and never change, so no transaction is needed to read them consistently."""
    last = Revision.objects.filter(id=revision).values("last_entity")
    ended = Q(until__gt=since, until__lte=revision)
    ended_claims, entity, strength = read_columns(
        Claim.objects.filter(ended), "id", "entity", "strength"
    )
    return Delta(
        entities=_later(Entity.objects.filter(id__lte=last), ledger.entities),
        claims=_later(Claim.objects.filter(standing_at(revision)), ledger.claims),
        edges=_later(Edge.objects.filter(standing_at(revision)), ledger.edges),
        ended_claims=ended_claims,
        ended_edges=read_columns(Edge.objects.filter(ended), "id")[0],
        briefly_declared=entity[strength == Strength.DECLARES],
    )


def _later(table: QuerySet[Any], known: R) -> R:
    """Ids grow with revisions, so the primary key finds what is new."""
    return read_rows(table.filter(id__gt=int(known.id[-1]) if len(known) else 0), type(known))


def bring_forward(ledger: Ledger, delta: Delta) -> Ledger:
    once_declared = np.append(ledger.once_declared, np.zeros(len(delta.entities), np.bool_))
    once_declared[delta.claims.entity[delta.claims.strength == Strength.DECLARES]] = True
    once_declared[delta.briefly_declared] = True
    return Ledger(
        entities=_updated(ledger.entities, delta.entities, ints()),
        claims=_updated(ledger.claims, delta.claims, delta.ended_claims),
        edges=_updated(ledger.edges, delta.edges, delta.ended_edges),
        once_declared=once_declared,
    )


def _updated(rows: R, new: R, ended: Ints) -> R:
    if len(ended):
        rows = rows[~np.isin(rows.id, ended)]
    if (np.diff(new.id) < 0).any():
        new = new[np.argsort(new.id)]
    return rows.joined([rows, new]) if len(new) else rows
