"""One object of the JSON: a provider, an entity, an attribute or a relation."""

import json
from collections.abc import Iterable
from typing import Any

from catalog import limits
from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError, quoted
from catalog.lake.rules import SECRETS
from catalog.lake.settings import escaped
from catalog.vocabulary import DESCRIPTION, OWNER
from lineage.formats.base import ReadContext

# Sidra's own keys and paths mean nothing outside its database.
_LOCAL = "id itemid idprovider identity idattribute iddatalake iddatastorageunit securitypath"
_IGNORED = {*_LOCAL.split(), "parentsecuritypath"}
_EXACT = {"FieldDelimiter", "RowDelimiter", "NullText", "ReplacedText", "ReplacementText"}


class Row:
    """Fields are named in any letter case, and null is as good as absent."""

    def __init__(self, given: object) -> None:
        if not isinstance(given, dict):
            raise HeadwaterError("It should be an object.")
        self._fields = {n.casefold(): (n, value) for n, value in given.items() if value is not None}
        self.id = str(self.take("Id"))

    def take(self, *names: str) -> Any:
        found = [self._fields.pop(n.casefold())[1] for n in names if n.casefold() in self._fields]
        return found[0] if found else None

    def put(self, name: str, value: object) -> None:
        if value is not None:
            self._fields[name.casefold()] = name, value

    def absorb(self, other: "Row") -> None:
        self._fields |= other._fields

    def name(self, field: str) -> str:
        given = self.take(field, "Name")
        if not isinstance(given, str | int) or not str(given).strip():
            raise HeadwaterError(f"{field} is missing.")
        if len(str(given).encode()) > limits.NAME_BYTES:
            raise HeadwaterError(f"{field} is over {limits.in_words(limits.NAME_BYTES)}.")
        return str(given)

    def items(self, *names: str) -> list[Any]:
        given = self.take(*names)
        if not isinstance(given, list | dict | None):
            raise HeadwaterError(f"{names[0]} should be a list.")
        return [given] if isinstance(given, dict) else given or []

    def named(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := self.take(name)) is not None}

    def properties(self, type_name: str, reading: ReadContext) -> Properties:
        """All that has not been taken. A field that no setting has is kept, with a warning."""
        assert reading.validator  # noqa: S101 - an import always has one
        given = self.named([DESCRIPTION, OWNER, *reading.validator.names(type_name)])
        rest = dict(field for key, field in self._fields.items() if key not in _IGNORED)
        for name in rest:
            if name.casefold() not in SECRETS:
                _warn(reading, f"{quoted(name)} is no setting. It is kept as a plain property.")
        for name in _EXACT & set(given):
            given[name] = escaped(str(given[name]))
        if isinstance(extras := given.get("AdditionalProperties"), str) and extras.strip():
            try:
                given["AdditionalProperties"] = json.loads(extras)
            except (ValueError, RecursionError):
                raise HeadwaterError("AdditionalProperties is not JSON.") from None
        kept = _without_secrets(rest | given, reading)
        return reading.validator.own(
            type_name, {n: v for n, v in kept.items() if v not in ("", [])}
        )


def _without_secrets(value: Any, reading: ReadContext) -> Any:
    if isinstance(value, list):
        return [_without_secrets(inner, reading) for inner in value]
    if not isinstance(value, dict):
        return value
    for name in value:
        if name.casefold() in SECRETS:
            _warn(reading, f"{name} was left out: no key is stored. Use EncryptionKeyReference.")
    kept = (name for name in value if name.casefold() not in SECRETS)
    return {name: _without_secrets(value[name], reading) for name in kept}


def _warn(reading: ReadContext, warning: str) -> None:
    if warning not in reading.warnings:
        reading.warnings.append(warning)
