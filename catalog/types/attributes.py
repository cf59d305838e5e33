"""Checking attribute definitions, and values against them: for tags, types and custom ones."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any
from urllib.parse import urlsplit

from catalog import limits
from catalog.errors import HeadwaterError, check_definition_name, quoted
from catalog.models.types import AttributeDefinition

Kind = AttributeDefinition.Kind

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_UNFILTERABLE = (Kind.TEXT, Kind.FLOAT, Kind.JSON)
_LONG = (Kind.TEXT, Kind.ARRAY, Kind.JSON)
_KINDS_OF_CONTAINER: dict[type, Sequence[str]] = {list: (Kind.ARRAY, Kind.JSON), dict: (Kind.JSON,)}
_LONGEST_LINE = 2_000


def _whole(text: str) -> int:
    """Spreadsheets and data frames write 3 as 3.0."""
    return int(text.removesuffix(".0"))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _json(text: str) -> Any:
    return json.loads(text, parse_float=_finite, parse_constant=_finite)


def _date(text: str) -> str:
    return (date if len(text) <= len("2030-12-31") else datetime).fromisoformat(text).isoformat()


def _array(text: str) -> list[Any]:
    """JSON, or a value to a line."""
    return (
        list(_json(text))
        if text.startswith("[")
        else [v.strip() for v in text.splitlines() if v.strip()]
    )


def _link(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or not text.isprintable():
        raise ValueError(text)
    return text


_READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    Kind.STRING: (str, f"text of up to {_LONGEST_LINE:,} characters"),
    Kind.TEXT: (str, f"text of up to {limits.EDITED_CHARACTERS:,} characters"),
    Kind.INT: (_whole, "a whole number"),
    Kind.FLOAT: (_finite, "a number"),
    Kind.BOOLEAN: (lambda text: _BOOLEANS[text.lower()], "yes or no"),
    Kind.DATE: (_date, "a date such as 2030-12-31"),
    Kind.ARRAY: (_array, "a JSON list, or a value to a line"),
    Kind.JSON: (_json, "JSON"),
    Kind.LINK: (_link, "an address that starts with http:// or https://"),
}


def check_definitions(definitions: Sequence[AttributeDefinition]) -> None:
    names = set()
    for given in definitions:
        given.name = check_definition_name("an attribute", given.name, 100)
        given.options = list(dict.fromkeys(given.options)) if given.kind == Kind.ENUM else []
        for is_wrong, message in (
            (given.name.casefold() in names, "is there twice"),
            (given.kind not in Kind.values, f"needs one of the kinds {', '.join(Kind.values)}"),
            (given.kind == Kind.ENUM and not given.options, "needs its list of values"),
            (
                given.filterable and given.kind in _UNFILTERABLE and not given.is_custom,
                f"is {given.kind}, which cannot be a filter",
            ),
            (len(given.label) > 200, "has a label of over 200 characters"),
        ):
            if is_wrong:
                raise HeadwaterError(f"The attribute {quoted(given.name)} {message}.")
        names.add(given.name.casefold())


def checked_values(
    definitions: Iterable[AttributeDefinition], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The values as JSON stores them. They may be given as text."""
    known = {definition.name: definition for definition in definitions}
    if unknown := [name for name in given if name not in known]:
        there_are = f"There are: {', '.join(known)}." if known else "There are none."
        raise HeadwaterError(f"There is no attribute {quoted(unknown[0])}. {there_are}")
    values = {}
    for name, definition in known.items():
        if given.get(name) is not None and as_text(given[name]).strip():
            values[name] = checked_value(definition, given[name])
        elif definition.required:
            raise HeadwaterError(f"The attribute {quoted(name)} is required.")
    return values


def checked_value(definition: AttributeDefinition, value: Any) -> Any:
    options = {option.casefold(): option for option in definition.options}
    options |= {option: option for option in definition.options}
    choice = (
        lambda text: options.get(text) or options[text.casefold()],
        f"one of {', '.join(definition.options)}",
    )
    read, expected = _READERS.get(definition.kind, choice)
    text = as_text(value).strip()
    longest = limits.EDITED_CHARACTERS if definition.kind in _LONG else _LONGEST_LINE
    takes = _KINDS_OF_CONTAINER.get(type(value), Kind.values)
    try:
        if definition.kind not in takes or len(text) > longest or "\0" in text:
            raise ValueError(text)
        return read(text)
    except (ValueError, KeyError, RecursionError):
        message = f"The attribute {quoted(definition.name)} must be {expected}, not {quoted(text)}."
        raise HeadwaterError(message) from None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
