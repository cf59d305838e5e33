"""Who has been granted what."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import Group
from django.db.models import QuerySet

from catalog.access.accounts import find_group
from catalog.access.models import Grant, User
from catalog.arrays import ints
from catalog.entity import EntityInfo
from catalog.errors import NotFoundError, quoted
from catalog.models import StorageUnit
from catalog.read.reader import CatalogReader
from catalog.read.storage_units import security_path, storage_units_by_provider
from catalog.snapshot.redirects import follow_redirects

GrantTarget = EntityInfo | StorageUnit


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


def grant_target_named(reader: CatalogReader, typed: str) -> GrantTarget:
    """An entity, else a storage unit or a security path. `unit:` in front chooses the unit."""
    if not len(reader.match(typed)):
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
            entity = reader.describe_one(ids[-1])
            if security_path(entity, storage_units_by_provider()) == typed:
                return entity
    return reader.describe_one(reader.resolve(typed))


def grants_at(holder: User | Group, place: GrantTarget) -> QuerySet[Grant]:
    """With those made on an earlier name of the entity."""
    own = Grant.objects.filter(**{"user" if isinstance(holder, User) else "group": holder})
    return own.filter(
        pk__in=[info.id for info in describe_grants(own) if place in (info.entity, info.unit)]
    )


def describe_grants(grants: QuerySet[Grant]) -> list[GrantInfo]:
    rows = list(grants.select_related("user", "group").order_by("id"))
    reader, units, unit_of = (
        CatalogReader.unrestricted().with_vanished(),
        StorageUnit.objects.in_bulk(),
        storage_units_by_provider(),
    )
    entities = follow_redirects(ints([row.entity_id or 0 for row in rows]), reader.revision)
    known, found = reader.describe_by_id(entities), []
    for row, entity_id in zip(rows, entities.tolist(), strict=True):
        entity = known[entity_id] if entity_id else None
        path = security_path(entity, unit_of) if entity else str(row.storage_unit_id)
        if holder := row.user or row.group:
            found.append(GrantInfo(row.pk, holder, entity, units.get(row.storage_unit_id), path))
    return found


def grants_reaching(entity: EntityInfo) -> list[GrantInfo]:
    path = f"{security_path(entity, storage_units_by_provider())}/"
    return [
        info
        for info in describe_grants(Grant.objects.all())
        if path.startswith(f"{info.security_path}/")
    ]
