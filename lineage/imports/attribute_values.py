"""Checks attribute values, and converts between the stored text and the JSON that clients send."""

from datetime import datetime
from typing import Any

from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError, quoted
from catalog.models import AttributeDefinition, EntityType
from catalog.types.attributes import Kind, as_text, checked_value
from catalog.types.roles import role_in_name
from catalog.types.tree import TypeTree
from catalog.types.values import as_stored, fault_in
from catalog.vocabulary import Role
from lineage.formats.epoch_times import from_milliseconds, milliseconds

_USUAL_TYPE_OF_ROLE = {Role.DATASET: "Table", Role.FIELD: "Column", Role.CONTAINER: "Database"}

Definitions = dict[str, AttributeDefinition]  # by name


def stored_text(value: Any, kind: str) -> str:
    """The text to store for a client's value. Clients give a date as milliseconds."""
    return from_milliseconds(as_text(value)) if kind == Kind.DATE else as_text(value)


def client_value(definition: AttributeDefinition, texts: list[str]) -> Any:
    """The value to give a client for stored texts. What does not fit its definition stays text."""
    given = texts[0] if len(texts) == 1 else texts
    try:
        value = checked_value(definition, given)
    except HeadwaterError:
        return given
    return milliseconds(datetime.fromisoformat(value)) if definition.kind == Kind.DATE else value


class AttributeValidator:
    """Checks the values in a file or a call against the catalog's attribute definitions.

    `lineage.formats.base.Validator` describes the methods that formats use.
    """

    def __init__(self) -> None:
        self.tree = TypeTree()
        self._definitions: dict[tuple[str, Role | None], Definitions] = {}

    def is_defined(self, type_name: str) -> bool:
        found = self.tree.find(type_name)
        if found is None or found.name != type_name:
            return False
        return found.origin != EntityType.Origin.IMPORTED

    def names(self, type_name: str) -> list[str]:
        return list(self.definitions(type_name))

    def role_of(self, type_name: str) -> Role:
        found = self.tree.find(type_name)
        role = Role(found.role) if found else role_in_name(type_name)
        return Role.DATASET if role is None else role

    def definitions(self, type_name: str, role: Role | None = None) -> Definitions:
        """The type's attributes and, with a role, the custom ones of that role's usual type."""
        if (type_name, role) not in self._definitions:
            found = self._attributes_of(type_name)
            if role is not None and role in _USUAL_TYPE_OF_ROLE:
                of_usual_type = self._attributes_of(_USUAL_TYPE_OF_ROLE[role])
                found = [each for each in of_usual_type if each.is_custom] + found
            self._definitions[type_name, role] = {each.name: each for each in found}
        return self._definitions[type_name, role]

    def own(self, type_name: str, given: dict[str, Any], *, is_strict: bool = False) -> Properties:
        definitions = self.definitions(type_name)
        for name in given:
            if is_strict and (name not in definitions or definitions[name].is_custom):
                raise HeadwaterError(f"{type_name} has no attribute {quoted(name)}.")
        return _as_properties(definitions, given)

    def custom(self, type_name: str, role: Role, given: dict[str, Any]) -> Properties:
        definitions = self.definitions(type_name, role)
        for name in given:
            if name not in definitions or not definitions[name].is_custom:
                raise HeadwaterError(
                    f"The custom attribute {quoted(name)} is not found for {type_name}."
                )
        return _as_properties(definitions, given)

    def require_complete(self, type_name: str, properties: Properties) -> None:
        required = [each for each in self.definitions(type_name).values() if each.required]
        if fault := fault_in(required, properties):
            raise HeadwaterError(fault)

    def _attributes_of(self, type_name: str) -> list[AttributeDefinition]:
        found = self.tree.find(type_name)
        return self.tree.attributes_of(found.pk) if found else []


def _as_properties(definitions: Definitions, given: dict[str, Any]) -> Properties:
    """Check values and turn them into texts. A null gives no values, which removes a property."""
    texts = {}
    for name, value in given.items():
        kind = definitions[name].kind if name in definitions else ""
        texts[name] = [] if value is None else [stored_text(value, kind)]
    return as_stored([definitions[name] for name in given if name in definitions], texts)
