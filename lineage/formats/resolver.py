"""The entity tree as a reader sees it: what is stored, and what the reader adds to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from catalog.entity import StoredEntity
from catalog.vocabulary import PROVIDER_TYPE, Role


class CatalogLookup(Protocol):
    def entity(self, entity: int) -> StoredEntity: ...

    def children(self, entity: int) -> Iterable[StoredEntity]: ...

    def former_children(self, entity: int) -> Iterable[tuple[str, int]]:
        """Each name that was merged away, and the entity that it means now."""

    def emptied_child(self, entity: int, name: str) -> int:
        """One that has vanished, but is still the way to a former name. Else 0."""

    def order(self, entity: int) -> Sequence[int]:
        """Its children, as its page lists them."""

    def named(self, name: str) -> Iterable[int]:
        """In any letter case."""


@dataclass(eq=False)
class EntityNode:
    parent: "EntityNode | None" = field(repr=False)
    name: str
    type: str
    role: Role
    id: int = 0  # none until it is stored
    is_declared: bool = False

    @property
    def parts(self) -> tuple[str, ...]:
        return (*self.parent.parts, self.name) if self.parent else ()

    def lies_in(self, other: "EntityNode") -> bool:
        return self is other or (self.parent is not None and self.parent.lies_in(other))


Siblings = dict[
    str, list[tuple[str, EntityNode]]
]  # by folded name: each spelling, and what it means


class EntityResolver:
    def __init__(self, stored: CatalogLookup | None = None) -> None:
        self._stored = stored
        self.root = EntityNode(None, "", "", Role.CONTAINER)
        self._by_id = {0: self.root}
        self._children: dict[EntityNode, Siblings] = {}

    def stored(self, entity: int) -> EntityNode:
        if entity not in self._by_id and self._stored:
            self._place_of(self._stored.entity(entity))
        return self._by_id[entity]

    def stored_named(self, name: str) -> list[EntityNode]:
        return [self.stored(entity) for entity in self._stored.named(name)] if self._stored else []

    def children(self, parent: EntityNode) -> list[EntityNode]:
        entries = (entry for alike in self._siblings(parent).values() for entry in alike)
        return [place for name, place in entries if place.parent is parent and place.name == name]

    def columns(self, dataset: EntityNode) -> list[EntityNode]:
        """In their order."""
        fields = [child for child in self.children(dataset) if child.role == Role.FIELD]
        order = self._stored.order(dataset.id) if self._stored and dataset.id else []
        positions = {entity: position for position, entity in enumerate(order)}
        return sorted(fields, key=lambda column: positions.get(column.id, len(order)))

    def namesakes(self, place: EntityNode) -> list[EntityNode]:
        alike = self._alike(place.parent, place.name) if place.parent else []
        return [
            other
            for _, other in alike
            if other is not place and (other.parent, other.name) == (place.parent, place.name)
        ]

    def find(
        self, parent: EntityNode, name: str, role: Role, *, exact: bool = False
    ) -> EntityNode | None:
        """Another letter case will do where exactly one fits. A job is never a table."""
        alike = [
            (spelling, place)
            for spelling, place in self._alike(parent, name)
            if (place.role == Role.PROCESS) == (role == Role.PROCESS)
        ]
        if same := [place for spelling, place in alike if spelling == name]:
            return next((place for place in same if place.role == role), same[0])
        fitting = {place for _, place in alike}
        return fitting.pop() if len(fitting) == 1 and not exact else None

    def child(
        self, parent: EntityNode, name: str, type_name: str, role: Role, *, exact: bool = False
    ) -> EntityNode:
        place = self.find(parent, name, role, exact=exact)
        if place is None:
            emptied = (
                self._stored.emptied_child(parent.id, name)
                if self._is_stored(parent) and self._stored
                else 0
            )
            place = EntityNode(parent, name, type_name, role, emptied)
            self._alike(parent, name).append((name, place))
        elif (place.role, role) == (Role.CONTAINER, Role.DATASET) and not place.is_declared:
            place.type, place.role = type_name, role  # one path names files, and their folder too
        return place

    def at(
        self, parts: Iterable[str], role: Role | None = None, below: EntityNode | None = None
    ) -> EntityNode | None:
        """Where names are shared, `role` chooses. Letter case must match."""
        place = below or self.root
        for name in parts:
            same = [found for spelling, found in self._alike(place, name) if spelling == name]
            if not same:
                return None
            place = same[0] if len(same) == 1 else min(same, key=lambda p: (p.role != role, p.role))
        return place

    def provider(self, name: str) -> EntityNode:
        return self.child(self.root, name, PROVIDER_TYPE, Role.CONTAINER)

    def column(self, parent: EntityNode, name: str, *, exact: bool = False) -> EntityNode:
        return self.child(parent, name, "Column", Role.FIELD, exact=exact)

    def _alike(self, parent: EntityNode, name: str) -> list[tuple[str, EntityNode]]:
        return self._siblings(parent)[name.casefold()]

    def _is_stored(self, place: EntityNode) -> bool:
        return bool(place.id) or place is self.root

    def _siblings(self, parent: EntityNode) -> Siblings:
        if parent not in self._children:
            siblings = self._children[parent] = defaultdict(list)
            if self._stored and self._is_stored(parent):
                for child in self._stored.children(parent.id):
                    siblings[child.name.casefold()].append((child.name, self._place_of(child)))
                for name, survivor in self._stored.former_children(parent.id):
                    siblings[name.casefold()].append((name, self.stored(survivor)))
        return self._children[parent]

    def _place_of(self, found: StoredEntity) -> EntityNode:
        if found.id not in self._by_id:
            parent = self.stored(found.parent)
            self._by_id[found.id] = EntityNode(
                parent, found.name, found.type, found.role, found.id, found.is_declared
            )
        return self._by_id[found.id]
