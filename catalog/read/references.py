"""Hides from a restricted user the references to hidden entities that properties hold.

An Atlas attribute that refers to other entities, and is neither the tree nor an edge, is stored
as a property: a JSON list of their qualified names, or of their paths.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

from catalog.database.bulk import among
from catalog.database.texts import checksums
from catalog.models import ExternalId
from catalog.properties import PropertySet
from catalog.read.gate import Gate
from catalog.read.names import matches

LIST_START = '["'


def without_hidden_references(gate: Gate, sets: Sequence[PropertySet]) -> list[PropertySet]:
    """Take the names of hidden entities out of each list, and drop a list that this empties."""
    if not gate.restricted:
        return list(sets)
    names = {
        name
        for properties in sets
        for values in properties.values.values()
        for value in values
        for name in _names_in(value)
    }
    hidden = _hidden_among(gate, names) if names else set()
    return [_without(properties, hidden) for properties in sets] if hidden else list(sets)


def _names_in(value: str) -> list[str]:
    """The items of a JSON list of strings. Any other value has none."""
    if not value.startswith(LIST_START):
        return []
    try:
        items = json.loads(value)
    except (ValueError, RecursionError):
        return []
    return list(items) if all(isinstance(item, str) for item in items) else []


def _hidden_among(gate: Gate, names: set[str]) -> set[str]:
    """Those of the names that mean an entity, and none that the user may know of."""
    own = gate.with_vanished()
    everything = replace(gate, restricted=False).with_vanished()
    stored = ExternalId.objects.filter(checksum__in=among(checksums(names)))
    meanings = [pair for pair in stored.values_list("key", "entity") if pair[0] in names]
    for path in (name for name in names if name.startswith("/")):
        meanings += [(path, entity) for entity in matches(everything, path).tolist()]
    known = {name for name, entity in meanings if own.can_name(entity)}
    return {name for name, _ in meanings} - known


def _without(properties: PropertySet, hidden: set[str]) -> PropertySet:
    kept: dict[str, list[str]] = {}
    for name, values in properties.values.items():
        for value in values:
            listed = _names_in(value)
            if hidden.isdisjoint(listed):
                kept.setdefault(name, []).append(value)
            elif shown := [item for item in listed if item not in hidden]:
                kept.setdefault(name, []).append(json.dumps(shown, ensure_ascii=False))
    return replace(properties, values=kept)
