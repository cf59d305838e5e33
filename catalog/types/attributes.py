"""Checking values against their definitions."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

from catalog.errors import HeadwaterError, quoted
from catalog.types.models import AttributeDefinition

Kind = AttributeDefinition.Kind

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_LONGEST = 2_000


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    Kind.STRING: (str, "text"),
    Kind.INT: (int, "a whole number"),
    Kind.FLOAT: (_finite, "a number"),
    Kind.BOOLEAN: (lambda text: _BOOLEANS[text.lower()], "yes or no"),
    Kind.DATE: (lambda text: date.fromisoformat(text).isoformat(), "a date such as 2030-12-31"),
}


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
        if given.get(name) not in (None, ""):
            values[name] = _checked(definition, given[name])
        elif definition.required:
            raise HeadwaterError(f"The attribute {quoted(name)} is required.")
    return values


def _checked(definition: AttributeDefinition, value: Any) -> Any:
    options = {option.casefold(): option for option in definition.options}
    choice = (lambda text: options[text.casefold()], f"one of {', '.join(definition.options)}")
    read, expected = _READERS.get(definition.kind, choice)
    text = str(value).strip()
    try:
        if isinstance(value, list | dict) or len(text) > _LONGEST or "\0" in text:
            raise ValueError(text)
        return read(text)
    except (ValueError, KeyError):
        message = f"The attribute {quoted(definition.name)} must be {expected}, not {quoted(text)}."
        raise HeadwaterError(message) from None
