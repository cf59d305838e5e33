"""The entity types that a user may know of. A type met only in hidden files stays hidden."""

import numpy as np

from catalog.errors import NotFoundError
from catalog.models import EntityType
from catalog.read.gate import Gate
from catalog.types.tree import TypeTree


def type_counts(gate: Gate, tree: TypeTree) -> dict[int, int]:
    """For each type that the user may know of, how many entities of it they see."""
    counts = np.bincount(gate.state.type[gate.visible], minlength=max(tree.by_id) + 1)
    known = [
        entity_type.pk
        for entity_type in tree.by_id.values()
        if counts[entity_type.pk] or entity_type.origin != EntityType.Origin.IMPORTED
    ]
    return {type_id: int(counts[type_id]) for type_id in tree.ancestors(known)}


def known_types(gate: Gate, tree: TypeTree) -> list[EntityType]:
    counts = type_counts(gate, tree)
    return [entity_type for entity_type in tree.by_id.values() if entity_type.pk in counts]


def known_type(gate: Gate, tree: TypeTree, type_id: int) -> EntityType:
    if type_id not in type_counts(gate, tree):
        raise NotFoundError("There is no such type.")
    return tree.by_id[type_id]
