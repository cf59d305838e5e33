"""Attribute values between the text that Headwater stores and the JSON that clients send."""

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
from lineage.formats.moments import from_milliseconds, milliseconds

_USUAL_TYPES = {Role.DATASET: "Table", Role.FIELD: "Column", Role.CONTAINER: "Database"}


def stored_text(value: Any, kind: str) -> str:
    return from_milliseconds(as_text(value)) if kind == Kind.DATE else as_text(value)


def client_value(definition: AttributeDefinition, texts: list[str]) -> Any:
    """What an import gave, and does not fit, stays text."""
    given = texts[0] if len(texts) == 1 else texts
    try:
        value = checked_value(definition, given)
    except HeadwaterError:
        return given
    return milliseconds(datetime.fromisoformat(value)) if definition.kind == Kind.DATE else value


class AttributeValidator:
    """The one validator, for values as clients send them."""

    def __init__(self) -> None:
        self.tree = TypeTree()
        self._known: dict[tuple[str, Role | None], dict[str, AttributeDefinition]] = {}

    def is_defined(self, type_name: str) -> bool:
        found = self.tree.find(type_name)
        return bool(
            found and found.name == type_name and found.origin != EntityType.Origin.IMPORTED
        )

    def names(self, type_name: str) -> list[str]:
        return list(self.of(type_name))

    def role_of(self, type_name: str) -> Role:
        found = self.tree.find(type_name)
        role = Role(found.role) if found else role_in_name(type_name)
        return Role.DATASET if role is None else role

    def of(self, type_name: str, role: Role | None = None) -> dict[str, AttributeDefinition]:
        """With a role, also the custom attributes of that role's usual type."""
        if (type_name, role) not in self._known:
            own, usual = (
                self.tree.find(name)
                for name in (type_name, _USUAL_TYPES.get(role, "") if role is not None else "")
            )
            found = [d for d in self.tree.attributes_of(usual.pk) if d.is_custom] if usual else []
            found += self.tree.attributes_of(own.pk) if own else []
            self._known[type_name, role] = {definition.name: definition for definition in found}
        return self._known[type_name, role]

    def custom(self, type_name: str, role: Role, given: dict[str, Any]) -> Properties:
        known = self.of(type_name, role)
        if unknown := [name for name in given if name not in known or not known[name].is_custom]:
            raise HeadwaterError(
                f"The custom attribute {quoted(unknown[0])} is not found for {type_name}."
            )
        return _checked(known, given)

    def own(self, type_name: str, given: dict[str, Any], *, is_strict: bool = False) -> Properties:
        """Null takes a value away."""
        known = self.of(type_name)
        if is_strict and (unknown := [n for n in given if n not in known or known[n].is_custom]):
            raise HeadwaterError(f"{type_name} has no attribute {quoted(unknown[0])}.")
        return _checked(known, given)

    def require_whole(self, type_name: str, properties: Properties) -> None:
        if fault := fault_in((d for d in self.of(type_name).values() if d.required), properties):
            raise HeadwaterError(fault)


def _checked(known: dict[str, AttributeDefinition], given: dict[str, Any]) -> Properties:
    texts = {
        name: []
        if value is None
        else [stored_text(value, known[name].kind if name in known else "")]
        for name, value in given.items()
    }
    return as_stored((known[name] for name in given if name in known), texts)
