"""Other systems' ids for entities."""

from collections.abc import Sequence

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.database.texts import checksums
from catalog.models.entities import ExternalId
from catalog.snapshot.redirects import follow_redirects

_ANY_REVISION = 2**31 - 1


def entities_called(scheme: str, key: str) -> list[int]:
    """The latest first, after any renames."""
    rows = ExternalId.objects.filter(checksum=int(checksums([key])[0]), scheme=scheme, key=key)
    found = ints(list(rows.order_by("-id").values_list("entity", flat=True)))
    return list(dict.fromkeys(follow_redirects(found, _ANY_REVISION).tolist()))


def ids_of(scheme: str, entities: Sequence[int]) -> dict[int, str]:
    rows = ExternalId.objects.filter(scheme=scheme, entity__in=among(ints(entities)))
    return dict(rows.order_by("id").values_list("entity", "key"))
