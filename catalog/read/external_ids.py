"""Translates between entities and the ids that other systems give them. No gate applies here."""

from collections.abc import Sequence

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.database.texts import checksums
from catalog.models.entities import ExternalId
from catalog.snapshot.redirects import follow_redirects

_LATEST_REVISION = 2**31 - 1


def entities_with_id(scheme: str, key: str) -> list[int]:
    """The entities that were given this id, newest first, after any renames. Some may be gone."""
    rows = ExternalId.objects.filter(checksum=int(checksums([key])[0]), scheme=scheme, key=key)
    found = list(rows.order_by("-id").values_list("entity", flat=True))
    return list(dict.fromkeys(latest_ids(found)))


def external_ids_of(scheme: str, entities: Sequence[int]) -> dict[int, str]:
    """The newest id in this scheme of each entity that has one."""
    rows = ExternalId.objects.filter(scheme=scheme, entity__in=among(ints(entities)))
    return dict(rows.order_by("id").values_list("entity", "key"))


def latest_ids(entities: Sequence[int]) -> list[int]:
    """Replace each entity with the one that it has been merged into. This loads no snapshot."""
    return list(follow_redirects(ints(entities), _LATEST_REVISION).tolist())
