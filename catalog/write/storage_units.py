"""Creates, changes and deletes storage units."""

from collections.abc import Iterable

from catalog.access.audit import audit
from catalog.access.models import Grant
from catalog.database.lock import write_lock
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError, check_definition_name, quoted
from catalog.models import Provider, StorageUnit
from catalog.read.reader import CatalogReader
from catalog.write.editor import Editor


def save_storage_unit(
    unit: StorageUnit, providers: Iterable[EntityInfo], editor: Editor
) -> StorageUnit:
    """The providers move into it. Others that it holds stay."""
    unit.name, moving = check_definition_name("a storage unit", unit.name, 200), list(providers)
    if below := [provider.path for provider in moving if provider.parent]:
        raise HeadwaterError(f"{below[0]} is not a provider.")
    with write_lock(wait=editor.wait):
        if StorageUnit.objects.filter(name__iexact=unit.name).exclude(pk=unit.pk).exists():
            raise HeadwaterError(f"There is already a storage unit {quoted(unit.name)}.")
        unit.save()
        Provider.objects.filter(pk__in=[p.id for p in moving]).update(storage_unit=unit)
    audit(
        editor.name, f"Saved the storage unit {unit}" + "".join(f", with {p.name}" for p in moving)
    )
    return unit


def delete_storage_unit(reader: CatalogReader, unit: StorageUnit, editor: Editor) -> None:
    with write_lock(wait=editor.wait):
        held, first = (
            Provider.objects.filter(storage_unit=unit),
            StorageUnit.objects.order_by("pk").first(),
        )
        if unit == first:
            raise HeadwaterError(f"{unit} takes new providers, so it cannot be deleted.")
        if living := reader.describe(
            [p for p in reader.children(0).tolist() if held.filter(pk=p).exists()]
        ):
            raise HeadwaterError(f"{unit} still holds {living[0].name}. Move its providers first.")
        held.update(storage_unit=first)
        grants = Grant.objects.filter(storage_unit_id=unit.pk)
        unit.delete()
    grants.delete()
    audit(editor.name, f"Deleted the storage unit {unit}")
