"""The rows that stand at one revision, read whole or brought forward from an earlier one."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from catalog.arrays import Ints, Mask, ints
from catalog.database.bulk import read_columns, read_rows
from catalog.history.models import Spanned, standing_at
from catalog.history.rows import ClaimRows, EdgeRows, EntityRows, SpannedRows
from catalog.models import Claim, Edge, Entity, Revision
from catalog.vocabulary import Strength

R = TypeVar("R", bound=SpannedRows)


@dataclass(frozen=True)
class Ledger:
    entities: EntityRows  # row n is entity n
    claims: ClaimRows
    edges: EdgeRows
    once_declared: Mask


def empty_ledger() -> Ledger:
    root = EntityRows(*[ints([0])] * 4)
    return Ledger(root, ClaimRows(*[ints()] * 7), EdgeRows(*[ints()] * 9), np.zeros(1, np.bool_))


def bring_forward(ledger: Ledger, since: int, revision: int) -> Ledger:
    """Rows only end and never change, so no transaction is needed to read them consistently."""
    claims = _rows_at(Claim, ledger.claims, since, revision)
    edges = _rows_at(Edge, ledger.edges, since, revision)
    last = Revision.objects.filter(id=revision).values("last_entity")
    new = read_rows(Entity.objects.filter(id__gte=len(ledger.entities), id__lte=last), EntityRows)
    entities = ledger.entities
    if len(new):
        entities = EntityRows.joined([entities, new[np.argsort(new.id)]])

    once_declared = np.append(ledger.once_declared, np.zeros(len(new), np.bool_))
    once_declared[claims.entity[claims.strength == Strength.DECLARES]] = True
    lapsed = Claim.objects.filter(until__gt=since, until__lte=revision, strength=Strength.DECLARES)
    once_declared[read_columns(lapsed, "entity")[0]] = True
    return Ledger(entities, claims, edges, once_declared)


def _rows_at(model: type[Spanned], rows: R, since: int, revision: int) -> R:
    table = model._default_manager
    (ended,) = read_columns(table.filter(until__gt=since, until__lte=revision), "id")
    # Ids grow with revisions, so the primary key finds what is new.
    later = table.filter(standing_at(revision), id__gt=_last_id(rows.id))
    new = read_rows(later, type(rows))
    if len(ended):
        rows = rows[~np.isin(rows.id, ended)]
    return rows.joined([rows, new[np.argsort(new.id)]]) if len(new) else rows


def _last_id(ids: Ints) -> int:
    return int(ids[-1]) if len(ids) else 0
