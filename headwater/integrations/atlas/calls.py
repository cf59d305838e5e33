"""One request from an Atlas client, and Atlas's form of error."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from django.http import HttpRequest
from pydantic import RootModel

from catalog import limits
from catalog.errors import HeadwaterError
from headwater.integrations.caller import Caller
from lineage.formats.atlas.type_system import TypeSystem
from lineage.formats.documents import checked, parse_json
from lineage.imports.atlas_types import atlas_type_system

SOURCE = "Atlas API"
Shape = TypeVar("Shape")


class AtlasError(HeadwaterError):
    """`code` is such as 404-00-005, and starts with the status."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def unsupported(what: str) -> AtlasError:
    return AtlasError("400-00-029", f"{what} is not supported by Headwater.")


@dataclass
class Call(Caller):
    source = SOURCE
    request: HttpRequest

    @cached_property
    def types(self) -> TypeSystem:
        return atlas_type_system(self.attributes.tree)

    def body(self, shape: type[Shape]) -> Shape:
        data = self.request.read(limits.REQUEST_BYTES + 1)
        if len(data) > limits.REQUEST_BYTES:
            raise HeadwaterError(
                f"A request may hold at most {limits.in_words(limits.REQUEST_BYTES)}."
            )
        root: Any = RootModel
        found: Shape = checked(root[shape], parse_json(data or b"null")).root
        return found

    def parameter(self, name: str, otherwise: str = "") -> str:
        given = self.request.GET.get(name, "")
        return otherwise if given in ("", "None") else given

    def flag(self, name: str) -> bool:
        return self.parameter(name).lower() == "true"
