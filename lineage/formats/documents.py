"""Parses and validates JSON, with errors that a user can act on."""

import json
import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from catalog import limits
from catalog.errors import HeadwaterError, unreadable
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.text import as_utf8

_ERRORS_SHOWN = 5
_UNSTORABLE = re.compile(rb"\\u(?:0000|[dD])|\xed")


class MalformedError(HeadwaterError):
    """A document lacks a field, or has one of the wrong kind."""


def storable(text: str) -> str:
    """Replace NULs and halves of surrogate pairs, which JSON can spell and no database takes."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def _validate_name(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if len(text.encode()) > limits.NAME_BYTES:
        raise ValueError(f"is over the limit of {limits.format_size(limits.NAME_BYTES)}")
    return text


NameText = Annotated[str, AfterValidator(_validate_name)]


class Document(BaseModel):
    """A JSON object from outside. Unknown fields are ignored, and null counts as absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], given: object) -> Model:
    """Validate a value against a model, or raise a MalformedError that names the wrong fields."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        shown = error.errors()[:_ERRORS_SHOWN]
        messages = [_error_message(each["loc"], each["type"], each["msg"]) for each in shown]
        raise MalformedError(" ".join(messages)) from None


def _error_message(location: tuple[int | str, ...], kind: str, message: str) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    field = field.removeprefix(".")[:300] or "The document"
    if kind == "missing":
        return f"{field} is missing."
    if kind in ("model_type", "dict_type"):
        return f"{field} should be an object."
    return f"{field} {message.removeprefix('Input ').removeprefix('Value error, ')}."


def parse_json(text: bytes) -> Any:
    """Parse JSON into values that can be stored, or raise a MalformedError."""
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
        contents = (outer.values() if type(outer) is dict else outer for outer in level)
        level = [item for items in contents for item in items if type(item) in (dict, list)]
        if not level:
            return False
    return True


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(name): _cleaned(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return storable(value) if isinstance(value, str) else value


def read_document(file: InputFile, model: type[Model], context: ReadContext) -> Model:
    """Read a JSON file into a model. An error names the file."""
    try:
        return checked(model, parse_json(as_utf8(file, context)))
    except MalformedError as error:
        raise unreadable(file.name, str(error)) from None
