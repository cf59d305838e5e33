"""Who has been granted what."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Q, QuerySet

from catalog.access.accounts import find_group, restrict_holders
from catalog.access.audit import audit
from catalog.access.gate import View, full_view
from catalog.access.models import Grant, User
from catalog.access.storage import security_path, units_by_provider
from catalog.arrays import ints
from catalog.entities.describe import EntityInfo, describe_by_id, describe_one
from catalog.entities.naming import matches, resolve
from catalog.errors import NotFoundError, quoted
from catalog.history.redirects import survivors
from catalog.models import StorageUnit

Place = EntityInfo | StorageUnit


@dataclass(frozen=True)
class GrantInfo:
    id: int
    holder: User | Group
    entity: EntityInfo | None
    unit: StorageUnit | None
    security_path: str

    @property
    def is_to_group(self) -> bool:
        return isinstance(self.holder, Group)

    @property
    def place(self) -> str:
        return self.entity.path if self.entity else f"the storage unit {self.unit}"

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "holder": str(self.holder),
            "is_group": self.is_to_group,
            "entity": self.entity and self.entity.as_json(),
            "storage_unit": self.unit and self.unit.name,
            "security_path": self.security_path,
        }


def holder_named(name: str) -> User | Group:
    """Where both have the name, `group:` in front chooses the group."""
    user = User.objects.filter(username=name).first()
    if found := user or find_group(name) or find_group(name.removeprefix("group:")):
        return found
    raise NotFoundError(f"There is no user or group {quoted(name)}.")


def place_named(view: View, typed: str) -> Place:
    """An entity, else a storage unit or a security path. `unit:` in front chooses the unit."""
    if not len(matches(view, typed)):
        if unit := StorageUnit.objects.filter(name__iexact=typed.removeprefix("unit:")).first():
            return unit
        ids = [
            int(part)
            for part in typed.split("/")
            if part.isascii() and part.isdecimal() and len(part) < 10
        ]
        if "/".join(map(str, ids)) == typed != "":
            if len(ids) == 1 and (unit := StorageUnit.objects.filter(pk=ids[0]).first()):
                return unit
            entity = describe_one(view, ids[-1])
            if security_path(entity, units_by_provider()) == typed:
                return entity
    return describe_one(view, resolve(view, typed))


def _columns(holder: User | Group, place: Place) -> dict[str, Any]:
    what = "entity_id" if isinstance(place, EntityInfo) else "storage_unit_id"
    return {"user" if isinstance(holder, User) else "group": holder, what: place.id}


@transaction.atomic
def grant(holder: User | Group, place: Place, *, by: str) -> GrantInfo:
    row, is_new = Grant.objects.get_or_create(**_columns(holder, place))
    restrict_holders()
    (info,) = describe_grants(Grant.objects.filter(pk=row.pk))
    if is_new:
        audit(by, f"Granted {info.place} to {holder}")
    return info


@transaction.atomic
def revoke(grants: QuerySet[Grant], *, by: str) -> None:
    if not (found := describe_grants(grants)):
        raise NotFoundError("There is no such grant.")
    restrict_holders()
    grants.delete()
    for info in found:
        audit(by, f"Took the grant of {info.place} from {info.holder}")


def grants_at(holder: User | Group, place: Place) -> QuerySet[Grant]:
    """With those made on an earlier name of the entity."""
    own = Grant.objects.filter(**{"user" if isinstance(holder, User) else "group": holder})
    return own.filter(
        pk__in=[info.id for info in describe_grants(own) if place in (info.entity, info.unit)]
    )


def grants_of(user: User) -> QuerySet[Grant]:
    return Grant.objects.filter(Q(user=user) | Q(group__in=user.groups.all()))


def describe_grants(grants: QuerySet[Grant]) -> list[GrantInfo]:
    rows = list(grants.select_related("user", "group").order_by("id"))
    view, units, unit_of = (
        full_view().with_vanished(),
        StorageUnit.objects.in_bulk(),
        units_by_provider(),
    )
    entities = survivors(ints([row.entity_id or 0 for row in rows]), view.snapshot.revision)
    known, found = describe_by_id(view, entities), []
    for row, entity_id in zip(rows, entities.tolist(), strict=True):
        entity = known[entity_id] if entity_id else None
        path = security_path(entity, unit_of) if entity else str(row.storage_unit_id)
        if holder := row.user or row.group:
            found.append(GrantInfo(row.pk, holder, entity, units.get(row.storage_unit_id), path))
    return found


def grants_reaching(entity: EntityInfo) -> list[GrantInfo]:
    path = f"{security_path(entity, units_by_provider())}/"
    return [
        info
        for info in describe_grants(Grant.objects.all())
        if path.startswith(f"{info.security_path}/")
    ]
