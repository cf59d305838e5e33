"""The entity types that a user may know of. A type met only in hidden files stays hidden."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from catalog.entity import HIDDEN
from catalog.errors import NotFoundError
from catalog.models import AttributeDefinition, EntityType
from catalog.read.gate import Gate
from catalog.types.tree import TypeTree, UnknownTypeError
from catalog.vocabulary import Role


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


class TypeNames:
    """Names the types that a tag or a custom attribute applies to, and looks them up by name."""

    def __init__(self, gate: Gate) -> None:
        self._tree = TypeTree()
        self._hidden: set[int] = set()
        if gate.restricted:
            self._hidden = self._tree.by_id.keys() - type_counts(gate, self._tree).keys()

    def of(self, types: Iterable[EntityType]) -> list[str]:
        """Each type's name, or "hidden" if the user may not know of it."""
        return [HIDDEN.name if each.pk in self._hidden else each.name for each in types]

    def resolve(self, name: str) -> EntityType:
        found = self._tree.named(name)
        if found.pk in self._hidden:
            raise UnknownTypeError(name)
        return found


@dataclass(frozen=True)
class TypeInfo:
    """A type's definition, and how many entities of it one user sees."""

    id: int
    name: str
    label: str
    description: str
    role: str
    origin: str
    supertypes: list[EntityType]
    subtypes: list[EntityType]
    attributes: list[AttributeDefinition]  # without inherited and custom ones
    entities: int
    entities_with_subtypes: int


def describe_types(gate: Gate, tree: TypeTree) -> dict[int, TypeInfo]:
    """The types that the user may know of, by id, in the order of their names."""
    counts = type_counts(gate, tree)
    return {
        type_id: _describe(tree, type_id, counts) for type_id in tree.by_id if type_id in counts
    }


def describe_type(gate: Gate, tree: TypeTree, type_id: int) -> TypeInfo:
    counts = type_counts(gate, tree)
    if type_id not in counts:
        raise NotFoundError("There is no such type.")
    return _describe(tree, type_id, counts)


def _describe(tree: TypeTree, type_id: int, counts: dict[int, int]) -> TypeInfo:
    stored = tree.by_id[type_id]
    own_attributes = tree.own_attributes.get(type_id, ())
    return TypeInfo(
        id=type_id,
        name=stored.name,
        label=stored.label,
        description=stored.description,
        role=Role(stored.role).word,
        origin=stored.origin,
        supertypes=[tree.by_id[each] for each in tree.supertypes(type_id)],
        subtypes=[tree.by_id[each] for each in tree.subtypes(type_id) if each in counts],
        attributes=[definition for definition in own_attributes if not definition.is_custom],
        entities=counts[type_id],
        entities_with_subtypes=sum(counts.get(each, 0) for each in tree.descendants([type_id])),
    )


def in_tree_order(
    types: dict[int, TypeInfo], parent: int | None = None, depth: int = 0
) -> Iterator[tuple[TypeInfo, int]]:
    """Each type with its depth, followed by the types whose first supertype it is."""
    for described in types.values():
        first_supertype = described.supertypes[0].pk if described.supertypes else None
        if first_supertype == parent:
            yield described, depth
            yield from in_tree_order(types, described.id, depth + 1)


def attributes_with_holders(
    tree: TypeTree, type_id: int
) -> list[tuple[AttributeDefinition, EntityType]]:
    """Each of a type's attributes, with the type itself or the supertype that it comes from."""
    holders = {
        definition.pk: tree.by_id[ancestor]
        for ancestor in reversed(tree.ancestors([type_id]))
        for definition in tree.own_attributes.get(ancestor, ())
    }
    return [(definition, holders[definition.pk]) for definition in tree.attributes_of(type_id)]
