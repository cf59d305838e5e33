"""The types, their supertypes and their attributes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from django.db.models import F

from catalog.errors import NotFoundError, quoted
from catalog.models.types import AttributeDefinition, EntityType
from catalog.types.values import RESERVED


class TypeTree:
    """Each part is read when it is first needed."""

    @cached_property
    def by_id(self) -> dict[int, EntityType]:
        return {entity_type.pk: entity_type for entity_type in EntityType.objects.all()}

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        links = EntityType.supertypes.through.objects.order_by("pk")
        return list(links.values_list("from_entitytype", "to_entitytype"))

    @cached_property
    def own_attributes(self) -> dict[int, list[AttributeDefinition]]:
        """With the custom attributes that name the type itself."""
        found = defaultdict(list)
        for definition in AttributeDefinition.objects.annotate(type_id=F("types")).filter(
            type_id__gt=0
        ):
            found[definition.type_id].append(definition)
        return dict(found)

    def find(self, name: str) -> EntityType | None:
        alike = [t for t in self.by_id.values() if t.name.casefold() == name.strip().casefold()]
        return next((t for t in alike if t.name == name.strip()), alike[0] if alike else None)

    def named(self, name: str) -> EntityType:
        if found := self.find(name):
            return found
        raise NotFoundError(f"There is no entity type {quoted(name)}.")

    def supertypes(self, type_id: int) -> list[int]:
        return [above for below, above in self._pairs if below == type_id]

    def subtypes(self, type_id: int) -> list[int]:
        return [below for below, above in self._pairs if above == type_id]

    def ancestors(self, types: Iterable[int]) -> list[int]:
        """Nearest first."""
        return _closed(types, self._pairs)

    def descendants(self, types: Iterable[int]) -> list[int]:
        return _closed(types, [(above, below) for below, above in self._pairs])

    def attributes_of(self, type_id: int) -> list[AttributeDefinition]:
        """Inherited and custom ones too; of two with one name, the nearer."""
        owners = reversed(self.ancestors([type_id]))
        found = {d.name: d for owner in owners for d in self.own_attributes.get(owner, ())}
        return sorted(
            (d for d in found.values() if d.name not in RESERVED), key=lambda d: d.is_custom
        )


def _closed(start: Iterable[int], steps: list[tuple[int, int]]) -> list[int]:
    found = dict.fromkeys(start)
    while further := {to: None for at, to in steps if at in found and to not in found}:
        found |= further
    return list(found)
