"""Creates, changes and deletes storage units."""

from collections.abc import Sequence

from catalog.access.audit import audit
from catalog.access.models import Grant
from catalog.database.lock import write_lock
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError, check_definition_name, quoted
from catalog.models import Provider, StorageUnit
from catalog.read.reader import CatalogReader
from catalog.write.editor import Editor


def save_storage_unit(
    unit: StorageUnit, providers: Sequence[EntityInfo], editor: Editor
) -> StorageUnit:
    """Save it, and move these providers into it. Those that it already holds stay."""
    unit.name = check_definition_name("a storage unit", unit.name, 200)
    for provider in providers:
        if provider.parent:
            raise HeadwaterError(f"{provider.path} is not a provider.")
    with write_lock(wait=editor.wait):
        if StorageUnit.objects.filter(name__iexact=unit.name).exclude(pk=unit.pk).exists():
            raise HeadwaterError(f"There is already a storage unit {quoted(unit.name)}.")
        unit.save()
        moving = Provider.objects.filter(pk__in=[provider.id for provider in providers])
        moving.update(storage_unit=unit)
    moved = "".join(f", with {provider.name}" for provider in providers)
    audit(editor.name, f"Saved the storage unit {unit}{moved}")
    return unit


def delete_storage_unit(reader: CatalogReader, unit: StorageUnit, editor: Editor) -> None:
    """Delete an empty one with its grants. Its vanished providers move to the first unit."""
    with write_lock(wait=editor.wait):
        first = StorageUnit.objects.order_by("pk").first()
        if unit == first:
            raise HeadwaterError(f"{unit} takes new providers, so it cannot be deleted.")
        held = Provider.objects.filter(storage_unit=unit)
        for provider in held.order_by("pk").values_list("pk", flat=True):
            if reader.can_name(provider):
                name = reader.describe_one(provider).name
                raise HeadwaterError(f"{unit} still holds {name}. Move its providers first.")
        held.update(storage_unit=first)
        grants = Grant.objects.filter(storage_unit_id=unit.pk)
        unit.delete()
    grants.delete()
    audit(editor.name, f"Deleted the storage unit {unit}")
