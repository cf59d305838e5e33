"""Storage units, which hold providers, and the security paths that start at them."""

from collections.abc import Iterable

from catalog.access.audit import audit
from catalog.access.gate import View
from catalog.access.models import Grant
from catalog.database.lock import write_lock
from catalog.entities.describe import EntityInfo, describe
from catalog.errors import HeadwaterError, check_name_of, quoted
from catalog.history.people import Editor
from catalog.models import Provider, StorageUnit


def units_by_provider() -> dict[int, int]:
    return dict(Provider.objects.values_list("pk", "storage_unit"))


def security_path(entity: EntityInfo, unit_of: dict[int, int]) -> str:
    """The ids from its storage unit down. A grant on any of them reaches it."""
    ids = [step.id for step in (*entity.ancestors, entity)]
    return "/".join(map(str, [unit_of[ids[0]], *ids]))


def units_in(view: View) -> list[tuple[StorageUnit, list[EntityInfo]]]:
    """Each with its providers. A restricted reader gets only those that hold theirs."""
    unit_of, providers = units_by_provider(), describe(view, view.children(0))
    found = [
        (unit, [p for p in providers if unit_of[p.id] == unit.pk])
        for unit in StorageUnit.objects.order_by("pk")
    ]
    return [(unit, inside) for unit, inside in found if inside or not view.restricted]


def save_unit(unit: StorageUnit, providers: Iterable[EntityInfo], editor: Editor) -> StorageUnit:
    """The providers move into it. Others that it holds stay."""
    unit.name, moving = check_name_of("a storage unit", unit.name, 200), list(providers)
    if below := [provider.path for provider in moving if provider.parent]:
        raise HeadwaterError(f"{below[0]} is not a provider.")
    with write_lock(patient=editor.patient):
        if StorageUnit.objects.filter(name__iexact=unit.name).exclude(pk=unit.pk).exists():
            raise HeadwaterError(f"There is already a storage unit {quoted(unit.name)}.")
        unit.save()
        Provider.objects.filter(pk__in=[p.id for p in moving]).update(storage_unit=unit)
    audit(
        editor.name, f"Saved the storage unit {unit}" + "".join(f", with {p.name}" for p in moving)
    )
    return unit


def delete_unit(view: View, unit: StorageUnit, editor: Editor) -> None:
    with write_lock(patient=editor.patient):
        held, first = (
            Provider.objects.filter(storage_unit=unit),
            StorageUnit.objects.order_by("pk").first(),
        )
        if unit == first:
            raise HeadwaterError(f"{unit} takes new providers, so it cannot be deleted.")
        if living := describe(
            view, [p for p in view.children(0).tolist() if held.filter(pk=p).exists()]
        ):
            raise HeadwaterError(f"{unit} still holds {living[0].name}. Move its providers first.")
        held.update(storage_unit=first)
        grants = Grant.objects.filter(storage_unit_id=unit.pk)
        unit.delete()
    grants.delete()
    audit(editor.name, f"Deleted the storage unit {unit}")
