"""Lists storage units, which hold providers, and gives the security paths that start at them."""

from dataclasses import dataclass

from catalog.entity import EntityInfo
from catalog.models import Provider, StorageUnit
from catalog.read.reader import CatalogReader


@dataclass(frozen=True)
class StorageUnitInfo:
    id: int
    name: str
    description: str
    providers: list[EntityInfo]

    @property
    def provider_names(self) -> list[str]:
        return [provider.name for provider in self.providers]


def storage_units_by_provider() -> dict[int, int]:
    return dict(Provider.objects.values_list("pk", "storage_unit"))


def security_path(entity: EntityInfo, storage_unit_of: dict[int, int]) -> str:
    """The ids from the entity's storage unit down to it. A grant on any of them reaches it."""
    ids = [step.id for step in (*entity.ancestors, entity)]
    return "/".join(map(str, [storage_unit_of[ids[0]], *ids]))


def list_storage_units(reader: CatalogReader) -> list[StorageUnitInfo]:
    """A restricted user gets only the storage units that hold a provider which they know of."""
    storage_unit_of = storage_units_by_provider()
    providers = reader.describe(reader.children(0))
    found = []
    for stored in StorageUnit.objects.order_by("pk"):
        held = [provider for provider in providers if storage_unit_of[provider.id] == stored.pk]
        if held or not reader.restricted:
            found.append(StorageUnitInfo(stored.pk, stored.name, stored.description, held))
    return found
