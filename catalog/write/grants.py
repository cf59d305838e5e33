"""Gives grants and takes them away."""

from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import QuerySet

from catalog.access.accounts import restrict_holders
from catalog.access.audit import audit
from catalog.access.models import Grant, User
from catalog.entity import EntityInfo
from catalog.errors import NotFoundError
from catalog.read.grants import GrantInfo, GrantTarget, describe_grants


def _columns(holder: User | Group, place: GrantTarget) -> dict[str, Any]:
    what = "entity_id" if isinstance(place, EntityInfo) else "storage_unit_id"
    return {"user" if isinstance(holder, User) else "group": holder, what: place.id}


@transaction.atomic
def add_grant(holder: User | Group, place: GrantTarget, *, by: str) -> GrantInfo:
    row, is_new = Grant.objects.get_or_create(**_columns(holder, place))
    restrict_holders()
    (info,) = describe_grants(Grant.objects.filter(pk=row.pk))
    if is_new:
        audit(by, f"Granted {info.place} to {holder}")
    return info


@transaction.atomic
def revoke_grants(grants: QuerySet[Grant], *, by: str) -> None:
    if not (found := describe_grants(grants)):
        raise NotFoundError("There is no such grant.")
    restrict_holders()
    grants.delete()
    for info in found:
        audit(by, f"Took the grant of {info.place} from {info.holder}")
