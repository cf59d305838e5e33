"""An entity's attributes are those of its properties that have a definition."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError
from catalog.models.types import AttributeDefinition
from catalog.types.attributes import Kind, as_text, checked_value, checked_values
from catalog.vocabulary import DESCRIPTION, OWNER, SOURCE_CODE

# Every entity has these, in places of their own.
RESERVED = ("name", DESCRIPTION, OWNER, SOURCE_CODE)


def _given(values: Sequence[str]) -> str | list[str] | None:
    return list(values) if len(values) > 1 else next(iter(values), None)


def as_stored(
    definitions: Iterable[AttributeDefinition], changes: Mapping[str, Sequence[str]]
) -> Properties:
    """Each attribute in its one spelling. Other properties pass as they are."""
    stored = {name: list(values) for name, values in changes.items()}
    for definition in definitions:
        if values := [v for v in stored.get(definition.name, ()) if v.strip()]:
            value = checked_value(definition, _given(values))
            is_kept = definition.kind == Kind.JSON  # or the JSON "1" would become the JSON 1
            stored[definition.name] = [as_text(_given(values) if is_kept else value)]
    return stored


def fault_in(definitions: Iterable[AttributeDefinition], properties: Properties) -> str | None:
    return next(iter(faults_in(definitions, properties).values()), None)


def faults_in(definitions: Iterable[AttributeDefinition], properties: Properties) -> dict[str, str]:
    faults = {}
    for definition in definitions:
        try:
            checked_values(
                [definition], {definition.name: _given(properties.get(definition.name, []))}
            )
        except HeadwaterError as error:
            faults[definition.name] = str(error)
    return faults


@dataclass(frozen=True)
class Attribute:
    definition: AttributeDefinition
    values: list[str]
    fits: bool

    @classmethod
    def of(cls, definition: AttributeDefinition, stored: Sequence[str]) -> "Attribute":
        """An array as its items. What an import gave and does not fit stays as it is."""
        try:
            value = checked_value(definition, _given(stored)) if stored else []
        except HeadwaterError:
            return cls(definition, list(stored), fits=False)
        items = value if definition.kind == Kind.ARRAY or not stored else [value]
        return cls(definition, list(map(as_text, items)), fits=True)
