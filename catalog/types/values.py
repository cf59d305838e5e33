"""Reads and writes an entity's attributes, which are those of its properties with a definition."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError
from catalog.models.types import AttributeDefinition
from catalog.types.attributes import Kind, as_text, checked_value, checked_values
from catalog.vocabulary import DESCRIPTION, OWNER, SOURCE_CODE

# Every entity has these, so they never count as attributes of a type.
RESERVED = ("name", DESCRIPTION, OWNER, SOURCE_CODE)


def _as_one_value(values: Sequence[str]) -> str | list[str] | None:
    """A property's only value, a list if it has several, or None if it has none."""
    if not values:
        return None
    return values[0] if len(values) == 1 else list(values)


def as_stored(
    definitions: Iterable[AttributeDefinition], changes: Mapping[str, Sequence[str]]
) -> Properties:
    """Check each attribute, and give it its standard spelling. Other properties pass unchanged."""
    stored = {name: list(values) for name, values in changes.items()}
    for definition in definitions:
        given = _as_one_value([text for text in stored.get(definition.name, ()) if text.strip()])
        if given is None:
            continue
        value = checked_value(definition, given)
        # JSON stays as it was given, or the JSON "1" would become the JSON 1.
        stored[definition.name] = [as_text(given if definition.kind == Kind.JSON else value)]
    return stored


def faults_in(definitions: Iterable[AttributeDefinition], properties: Properties) -> dict[str, str]:
    """For each attribute that these properties do not satisfy, a message that says why."""
    faults = {}
    for definition in definitions:
        value = _as_one_value(properties.get(definition.name, []))
        try:
            checked_values([definition], {definition.name: value})
        except HeadwaterError as error:
            faults[definition.name] = str(error)
    return faults


def fault_in(definitions: Iterable[AttributeDefinition], properties: Properties) -> str | None:
    """The first message of `faults_in`, if there is one."""
    return next(iter(faults_in(definitions, properties).values()), None)


@dataclass(frozen=True)
class Attribute:
    """One attribute of an entity, ready to be shown."""

    definition: AttributeDefinition
    values: list[str]
    fits: bool

    @classmethod
    def of(cls, definition: AttributeDefinition, stored: Sequence[str]) -> Self:
        """Split an array into its items. An imported value that does not fit stays as it is."""
        if not stored:
            return cls(definition, [], fits=True)
        try:
            value = checked_value(definition, _as_one_value(stored))
        except HeadwaterError:
            return cls(definition, list(stored), fits=False)
        items = value if definition.kind == Kind.ARRAY else [value]
        return cls(definition, [as_text(item) for item in items], fits=True)
