"""Tells who has been granted what. Only admins may list grants, so nothing here is redacted."""

import re
from dataclasses import dataclass

from django.contrib.auth.models import Group
from django.db.models import QuerySet

from catalog.access.accounts import find_group
from catalog.access.models import Grant, User
from catalog.entity import EntityInfo
from catalog.errors import NotFoundError, quoted
from catalog.models import StorageUnit
from catalog.read.reader import CatalogReader
from catalog.read.storage_units import security_path, storage_units_by_provider

Holder = User | Group
GrantTarget = EntityInfo | StorageUnit

_ID = r"(0|[1-9][0-9]{0,8})"
_SECURITY_PATH = re.compile(rf"{_ID}(/{_ID})*")


@dataclass(frozen=True)
class GrantInfo:
    """A grant, on either an entity or a storage unit."""

    id: int
    holder: Holder
    entity: EntityInfo | None
    storage_unit: StorageUnit | None
    security_path: str

    @property
    def is_to_group(self) -> bool:
        return isinstance(self.holder, Group)

    @property
    def target(self) -> str:
        """What it grants, in words."""
        return self.entity.path if self.entity else f"the storage unit {self.storage_unit}"


def holder_named(name: str) -> Holder:
    """Find a user, or else a group. Where both have the name, `group:` in front picks the group."""
    user = User.objects.filter(username=name).first()
    if found := user or find_group(name) or find_group(name.removeprefix("group:")):
        return found
    raise NotFoundError(f"There is no user or group {quoted(name)}.")


def grant_target_named(reader: CatalogReader, name: str) -> GrantTarget:
    """Find an entity, or else a storage unit (`unit:` may stand in front) or a security path."""
    if not len(reader.match(name)):
        storage_unit = StorageUnit.objects.filter(name__iexact=name.removeprefix("unit:")).first()
        if found := storage_unit or _at_security_path(reader, name):
            return found
    return reader.describe_one(reader.resolve(name))


def _at_security_path(reader: CatalogReader, path: str) -> GrantTarget | None:
    if not _SECURITY_PATH.fullmatch(path):
        return None
    if "/" not in path and (storage_unit := StorageUnit.objects.filter(pk=path).first()):
        return storage_unit
    entity = reader.describe_one(int(path.rpartition("/")[2]))
    return entity if security_path(entity, storage_units_by_provider()) == path else None


def describe_grants(grants: QuerySet[Grant]) -> list[GrantInfo]:
    """A grant follows its entity through renames, and is listed even if that has vanished."""
    rows = list(grants.select_related("user", "group").order_by("id"))
    reader = CatalogReader.unrestricted().with_vanished()
    entities = reader.describe(reader.follow_redirects([row.entity_id or 0 for row in rows]))
    storage_units = StorageUnit.objects.in_bulk()
    of_provider = storage_units_by_provider()
    found = []
    for row, entity in zip(rows, entities, strict=True):
        holder = row.user or row.group
        if holder and row.entity_id:
            path = security_path(entity, of_provider)
            found.append(GrantInfo(row.pk, holder, entity, None, path))
        elif holder:
            storage_unit = storage_units.get(row.storage_unit_id)
            found.append(GrantInfo(row.pk, holder, None, storage_unit, str(row.storage_unit_id)))
    return found


def held_by(holder: Holder) -> dict[str, Holder]:
    """The field of Grant that names this holder, with its value."""
    return {"user" if isinstance(holder, User) else "group": holder}


def grants_at(holder: Holder, target: GrantTarget) -> QuerySet[Grant]:
    """The holder's grants on the target, with those made on an earlier name of it."""
    own = Grant.objects.filter(**held_by(holder))
    ids = [info.id for info in describe_grants(own) if target in (info.entity, info.storage_unit)]
    return own.filter(pk__in=ids)


def grants_reaching(entity: EntityInfo) -> list[GrantInfo]:
    """The grants on the entity, on its ancestors and on its storage unit."""
    path = f"{security_path(entity, storage_units_by_provider())}/"
    return [
        info
        for info in describe_grants(Grant.objects.all())
        if path.startswith(f"{info.security_path}/")
    ]
