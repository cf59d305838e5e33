"""Storage units, which hold providers, and the security paths that start at them."""

from catalog.entity import EntityInfo
from catalog.models import Provider, StorageUnit
from catalog.read.reader import CatalogReader


def storage_units_by_provider() -> dict[int, int]:
    return dict(Provider.objects.values_list("pk", "storage_unit"))


def security_path(entity: EntityInfo, unit_of: dict[int, int]) -> str:
    """The ids from its storage unit down. A grant on any of them reaches it."""
    ids = [step.id for step in (*entity.ancestors, entity)]
    return "/".join(map(str, [unit_of[ids[0]], *ids]))


def storage_units_in(reader: CatalogReader) -> list[tuple[StorageUnit, list[EntityInfo]]]:
    """Each with its providers. A restricted reader gets only those that hold theirs."""
    unit_of, providers = storage_units_by_provider(), reader.describe(reader.children(0))
    found = [
        (unit, [p for p in providers if unit_of[p.id] == unit.pk])
        for unit in StorageUnit.objects.order_by("pk")
    ]
    return [(unit, inside) for unit, inside in found if inside or not reader.restricted]
