"""Other systems' ids for entities."""

from collections.abc import Sequence

from catalog.arrays import Ints, ints
from catalog.batch import IdRow
from catalog.database.bulk import among
from catalog.entities.models import ExternalId
from catalog.entities.texts import checksums
from catalog.history.redirects import survivors

_ANY_REVISION = 2**31 - 1


def remember_ids(rows: Sequence[IdRow], entities: Ints) -> None:
    wanted = {(int(entities[row.owner]), row.scheme, row.key) for row in rows}
    stored = ExternalId.objects.filter(entity__in=among(ints([entity for entity, *_ in wanted])))
    new = sorted(wanted.difference(stored.values_list("entity", "scheme", "key"))) if rows else []
    ExternalId.objects.bulk_create(
        (
            ExternalId(entity_id=entity, scheme=scheme, key=key, checksum=checksum)
            for (entity, scheme, key), checksum in zip(
                new, checksums(key for *_, key in new).tolist(), strict=True
            )
        ),
        batch_size=2_000,
    )


def entities_called(scheme: str, key: str) -> list[int]:
    """The latest first, after any renames."""
    rows = ExternalId.objects.filter(checksum=int(checksums([key])[0]), scheme=scheme, key=key)
    found = ints(list(rows.order_by("-id").values_list("entity", flat=True)))
    return list(dict.fromkeys(survivors(found, _ANY_REVISION).tolist()))


def ids_of(scheme: str, entities: Sequence[int]) -> dict[int, str]:
    rows = ExternalId.objects.filter(scheme=scheme, entity__in=among(ints(entities)))
    return dict(rows.order_by("id").values_list("entity", "key"))
