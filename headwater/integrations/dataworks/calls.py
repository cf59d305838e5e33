"""One call from a DataWorks client, with its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from catalog.errors import ForbiddenError, HeadwaterError
from headwater.integrations.base import BaseCall
from headwater.integrations.dataworks.errors import DataWorksError
from lineage.formats.documents import parse_json

Json = dict[str, Any]
Container = TypeVar("Container", list[Any], dict[str, Any])


@dataclass
class Call(BaseCall):
    source = "DataWorks API"
    parameters: Mapping[str, str]

    def require_admin(self) -> None:
        if not self.user.is_admin:
            raise ForbiddenError("Only admins may change definitions.")

    def required(self, name: str) -> str:
        if not self.parameters.get(name):
            raise DataWorksError(400, f"Missing{name}", f"{name} is mandatory for this action.")
        return self.parameters[name]

    def optional(self, name: str, default: str = "") -> str:
        return self.parameters.get(name, default)

    def flag(self, name: str, *, default: bool = False) -> bool:
        return self.parameters[name].lower() == "true" if name in self.parameters else default

    def comma_list(self, name: str) -> list[str]:
        return list(filter(None, self.optional(name).split(",")))

    def json(self, name: str, expected: type[Container]) -> Container:
        """A parameter that holds a JSON array or object. It is empty if it was not given."""
        text = self.optional(name)
        value = parse_json(text.encode()) if text else expected()
        if not isinstance(value, expected):
            kind = "array" if expected is list else "object"
            raise HeadwaterError(f"{name} should be a JSON {kind}.")
        return value

    def number(self, name: str, default: int, *, least: int = 1, most: int = 10**9) -> int:
        text = self.optional(name) or str(default)
        if not (text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
            raise HeadwaterError(f"{name} should be a number from {least} to {most}.")
        return int(text)
