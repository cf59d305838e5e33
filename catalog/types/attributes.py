"""Validates the attribute definitions of tags and types, and values against those definitions."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from catalog import limits
from catalog.errors import HeadwaterError, check_definition_name, quoted
from catalog.models.types import LABEL_LENGTH, AttributeDefinition

Kind = AttributeDefinition.Kind

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_UNFILTERABLE_KINDS = (Kind.TEXT, Kind.FLOAT, Kind.JSON)
_LONG_KINDS = (Kind.TEXT, Kind.ARRAY, Kind.JSON)
_KINDS_THAT_TAKE: dict[type, Sequence[str]] = {list: (Kind.ARRAY, Kind.JSON), dict: (Kind.JSON,)}
_LONGEST_LINE = 2_000
_NAME_LENGTH = 100


def _parse_int(text: str) -> int:
    # Spreadsheets and data frames write 3 as 3.0.
    return int(text.removesuffix(".0"))


def _parse_float(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number


def _parse_boolean(text: str) -> bool:
    return _BOOLEANS[text.lower()]


def _parse_json(text: str) -> Any:
    return json.loads(text, parse_float=_parse_float, parse_constant=_parse_float)


def _parse_date(text: str) -> str:
    if len(text) <= len("2030-12-31"):
        return date.fromisoformat(text).isoformat()
    return datetime.fromisoformat(text).isoformat()


def _parse_array(text: str) -> list[Any]:
    """Read a JSON list, or else one value from each line."""
    if text.startswith("["):
        return list(_parse_json(text))
    return [line.strip() for line in text.splitlines() if line.strip()]


def _parse_link(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or not text.isprintable():
        raise ValueError(text)
    return text


def _parse_option(options: Sequence[str], text: str) -> str:
    """The option with this very spelling, or else in another letter case."""
    if text in options:
        return text
    return {option.casefold(): option for option in options}[text.casefold()]


class _Parser(NamedTuple):
    parse: Callable[[str], Any]
    expects: str


_PARSERS: dict[str, _Parser] = {
    Kind.STRING: _Parser(str, f"text of up to {_LONGEST_LINE:,} characters"),
    Kind.TEXT: _Parser(str, f"text of up to {limits.EDITED_CHARACTERS:,} characters"),
    Kind.INT: _Parser(_parse_int, "a whole number"),
    Kind.FLOAT: _Parser(_parse_float, "a number"),
    Kind.BOOLEAN: _Parser(_parse_boolean, "yes or no"),
    Kind.DATE: _Parser(_parse_date, "a date such as 2030-12-31"),
    Kind.ARRAY: _Parser(_parse_array, "a JSON list, or a value to a line"),
    Kind.JSON: _Parser(_parse_json, "JSON"),
    Kind.LINK: _Parser(_parse_link, "an address that starts with http:// or https://"),
}


def _parser_for(definition: AttributeDefinition) -> _Parser:
    if definition.kind in _PARSERS:
        return _PARSERS[definition.kind]
    options = definition.options
    return _Parser(partial(_parse_option, options), f"one of {', '.join(options)}")


def check_definitions(definitions: Sequence[AttributeDefinition]) -> None:
    """Tidy each definition's name and options, and raise if one cannot be saved."""
    taken_names: set[str] = set()
    for definition in definitions:
        definition.name = check_definition_name("an attribute", definition.name, _NAME_LENGTH)
        is_enum = definition.kind == Kind.ENUM
        definition.options = list(dict.fromkeys(definition.options)) if is_enum else []
        if fault := _fault_in_definition(definition, taken_names):
            raise HeadwaterError(f"The attribute {quoted(definition.name)} {fault}.")
        taken_names.add(definition.name.casefold())


def _fault_in_definition(definition: AttributeDefinition, taken_names: set[str]) -> str | None:
    if definition.name.casefold() in taken_names:
        return "is there twice"
    if definition.kind not in Kind.values:
        return f"needs one of the kinds {', '.join(Kind.values)}"
    if definition.kind == Kind.ENUM and not definition.options:
        return "needs its list of values"
    if (
        definition.filterable
        and definition.kind in _UNFILTERABLE_KINDS
        and not definition.is_custom
    ):
        return f"is {definition.kind}, which cannot be a filter"
    if len(definition.label) > LABEL_LENGTH:
        return f"has a label of over {LABEL_LENGTH} characters"
    return None


def checked_values(
    definitions: Iterable[AttributeDefinition], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Convert values with `checked_value`. Raises if one is unknown, or required and missing."""
    by_name = {definition.name: definition for definition in definitions}
    if unknown := [name for name in given if name not in by_name]:
        there_are = f"There are: {', '.join(by_name)}." if by_name else "There are none."
        raise HeadwaterError(f"There is no attribute {quoted(unknown[0])}. {there_are}")
    values = {}
    for name, definition in by_name.items():
        if given.get(name) is not None and as_text(given[name]).strip():
            values[name] = checked_value(definition, given[name])
        elif definition.required:
            raise HeadwaterError(f"The attribute {quoted(name)} is required.")
    return values


def checked_value(definition: AttributeDefinition, value: Any) -> Any:
    """Convert a value, which may be given as text, to the JSON value of its attribute's kind."""
    parser = _parser_for(definition)
    text = as_text(value).strip()
    longest = limits.EDITED_CHARACTERS if definition.kind in _LONG_KINDS else _LONGEST_LINE
    fitting_kinds = _KINDS_THAT_TAKE.get(type(value), Kind.values)
    try:
        if definition.kind not in fitting_kinds or len(text) > longest or "\0" in text:
            raise ValueError(text)
        return parser.parse(text)
    except (ValueError, KeyError, RecursionError):
        raise HeadwaterError(
            f"The attribute {quoted(definition.name)} must be {parser.expects}, not {quoted(text)}."
        ) from None


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
