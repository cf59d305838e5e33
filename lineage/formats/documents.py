"""JSON files, and saying plainly what is wrong with one."""

import json
import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from catalog import limits
from catalog.errors import HeadwaterError, unreadable
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.text import as_utf8

_FAULTS_SHOWN = 5
_UNSTORABLE = re.compile(rb"\\u(?:0000|[dD])|\xed")


class MalformedError(HeadwaterError):
    """A document lacks a field, or has one of the wrong kind."""


def storable(text: str) -> str:
    """JSON can spell NUL and half a surrogate pair, which no database takes."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def _fit_for_a_name(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if len(text.encode()) > limits.NAME_BYTES:
        raise ValueError(f"is over the limit of {limits.in_words(limits.NAME_BYTES)}")
    return text


NameText = Annotated[str, AfterValidator(_fit_for_a_name)]


class Document(BaseModel):
    """Unknown fields are passed over, and null is as good as absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


Shape = TypeVar("Shape", bound=BaseModel)


def checked(shape: type[Shape], given: object) -> Shape:
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        faults = [_in_words(fault["loc"], fault["type"], fault["msg"]) for fault in error.errors()]
        raise MalformedError(" ".join(faults[:_FAULTS_SHOWN])) from None


def _in_words(location: tuple[int | str, ...], kind: str, message: str) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    field = field.removeprefix(".")[:300] or "The document"
    if kind == "missing":
        return f"{field} is missing."
    if kind in ("model_type", "dict_type"):
        return f"{field} should be an object."
    return f"{field} {message.removeprefix('Input ').removeprefix('Value error, ')}."


def parse_json(text: bytes) -> Any:
    try:
        value = json.loads(text)
        if text.count(b"[") + text.count(b"{") > limits.JSON_NESTING and _is_too_deep(value):
            raise RecursionError
        return _cleaned(value) if _UNSTORABLE.search(text) else value
    except json.JSONDecodeError as error:
        raise MalformedError(
            f"This is not JSON: {error.msg.lower()}, at line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise MalformedError(f"This JSON is nested over {limits.JSON_NESTING} levels.") from None
    except ValueError:
        raise MalformedError("This is not JSON in UTF-8.") from None


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.JSON_NESTING):
        inside = (held.values() if type(held) is dict else held for held in level)
        level = [each for items in inside for each in items if type(each) in (dict, list)]
        if not level:
            return False
    return True


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(name): _cleaned(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return storable(value) if isinstance(value, str) else value


def read_document(file: InputFile, shape: type[Shape], reading: ReadContext) -> Shape:
    try:
        return checked(shape, parse_json(as_utf8(file, reading)))
    except MalformedError as error:
        raise unreadable(file.name, str(error)) from None
