"""The entity tree as a reader sees it: what is stored, and what the reader adds to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from catalog.arrays import NO_ROW, Ints
from catalog.batch import TagRow
from catalog.batch.builder import BatchBuilder, Values
from catalog.vocabulary import PROVIDER_TYPE, EdgeKind, Role, Strength


@dataclass(frozen=True)
class StoredEntity:
    id: int
    parent: int
    name: str
    type: str
    role: Role
    is_declared: bool


class Stored(Protocol):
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
class Place:
    parent: "Place | None" = field(repr=False)
    name: str
    type: str
    role: Role
    id: int = 0  # none until it is stored
    is_declared: bool = False

    @property
    def parts(self) -> tuple[str, ...]:
        return (*self.parent.parts, self.name) if self.parent else ()

    def lies_in(self, other: "Place") -> bool:
        return self is other or (self.parent is not None and self.parent.lies_in(other))


Siblings = dict[str, list[tuple[str, Place]]]  # by folded name: each spelling, and what it means


class Places:
    def __init__(self, stored: Stored | None = None) -> None:
        self._stored = stored
        self.root = Place(None, "", "", Role.CONTAINER)
        self._by_id = {0: self.root}
        self._children: dict[Place, Siblings] = {}

    def stored(self, entity: int) -> Place:
        if entity not in self._by_id and self._stored:
            self._place_of(self._stored.entity(entity))
        return self._by_id[entity]

    def stored_named(self, name: str) -> list[Place]:
        return [self.stored(entity) for entity in self._stored.named(name)] if self._stored else []

    def children(self, parent: Place) -> list[Place]:
        entries = (entry for alike in self._siblings(parent).values() for entry in alike)
        return [place for name, place in entries if place.parent is parent and place.name == name]

    def columns(self, dataset: Place) -> list[Place]:
        """In their order."""
        fields = [child for child in self.children(dataset) if child.role == Role.FIELD]
        order = self._stored.order(dataset.id) if self._stored and dataset.id else []
        positions = {entity: position for position, entity in enumerate(order)}
        return sorted(fields, key=lambda column: positions.get(column.id, len(order)))

    def namesakes(self, place: Place) -> list[Place]:
        alike = self._siblings(place.parent).get(place.name.casefold(), []) if place.parent else []
        return [
            other
            for _, other in alike
            if other is not place and (other.parent, other.name) == (place.parent, place.name)
        ]

    def find(self, parent: Place, name: str, role: Role, *, exact: bool = False) -> Place | None:
        """Another letter case will do where exactly one fits. A job is never a table."""
        alike = [
            (spelling, place)
            for spelling, place in self._siblings(parent).get(name.casefold(), [])
            if (place.role == Role.PROCESS) == (role == Role.PROCESS)
        ]
        if same := [place for spelling, place in alike if spelling == name]:
            return next((place for place in same if place.role == role), same[0])
        fitting = {place for _, place in alike}
        return fitting.pop() if len(fitting) == 1 and not exact else None

    def child(
        self, parent: Place, name: str, type_name: str, role: Role, *, exact: bool = False
    ) -> Place:
        place = self.find(parent, name, role, exact=exact)
        if place is None:
            emptied = (
                self._stored.emptied_child(parent.id, name)
                if self._is_stored(parent) and self._stored
                else 0
            )
            place = Place(parent, name, type_name, role, emptied)
            self._siblings(parent)[name.casefold()].append((name, place))
        elif (place.role, role) == (Role.CONTAINER, Role.DATASET) and not place.is_declared:
            place.type, place.role = type_name, role  # one path names files, and their folder too
        return place

    def provider(self, name: str) -> Place:
        return self.child(self.root, name, PROVIDER_TYPE, Role.CONTAINER)

    def column(self, parent: Place, name: str, *, exact: bool = False) -> Place:
        return self.child(parent, name, "Column", Role.FIELD, exact=exact)

    def _is_stored(self, place: Place) -> bool:
        return bool(place.id) or place is self.root

    def _siblings(self, parent: Place) -> Siblings:
        if parent not in self._children:
            siblings = self._children[parent] = defaultdict(list)
            if self._stored and self._is_stored(parent):
                for child in self._stored.children(parent.id):
                    siblings[child.name.casefold()].append((child.name, self._place_of(child)))
                for name, survivor in self._stored.former_children(parent.id):
                    siblings[name.casefold()].append((name, self.stored(survivor)))
        return self._children[parent]

    def _place_of(self, found: StoredEntity) -> Place:
        if found.id not in self._by_id:
            parent = self.stored(found.parent)
            self._by_id[found.id] = Place(
                parent, found.name, found.type, found.role, found.id, found.is_declared
            )
        return self._by_id[found.id]


class PlacedBatch:
    """A batch about places. Each gets one row, which mentions it unless more is said."""

    def __init__(self, places: Places) -> None:
        self.builder, self._places = BatchBuilder(), places
        self._rows: dict[Place, int] = {places.root: NO_ROW}
        self._declared: set[Place] = set()

    def row(self, place: Place) -> int:
        if place not in self._rows:
            assert place.parent is not None  # noqa: S101 - only the root has none
            above = self.row(place.parent)
            self._rows[place] = self.builder.entity(
                above, place.name, place.type, strength=Strength.MENTIONS
            )
            for other in self._places.namesakes(place):  # or the write path would take one for both
                self.builder.entity(above, other.name, other.type, strength=Strength.REFERS)
        return self._rows[place]

    def describe(self, place: Place, properties: Values) -> None:
        self.builder.describe(self.row(place), {k: v for k, v in properties.items() if v})

    def declare(self, place: Place, properties: Values | None = None) -> None:
        self.describe(place, properties or {})
        self.builder.declare(self.row(place), place.type)
        self._declared.add(place)

    def declare_along(self, place: Place, properties: Values | None = None) -> None:
        """With what it lies in, which might else vanish with another source."""
        self.declare(place, properties)
        above = place.parent
        while above and above.parent and above not in self._declared:
            self.declare(above)
            above = above.parent

    def tag(self, place: Place, name: str, parent: str = "", *, propagates: bool = True) -> None:
        self.builder.tags.append(TagRow(self.row(place), name, parent, propagates))

    def edge(
        self,
        start: Place,
        end: Place,
        kind: EdgeKind = EdgeKind.DIRECT,
        properties: Values | None = None,
        *,
        via: Place | None = None,
        complete: bool = False,
    ) -> None:
        self.builder.edge(
            self.row(start),
            self.row(end),
            kind,
            {name: value for name, value in (properties or {}).items() if value},
            via=self.row(via) if via and via not in (start, end) else NO_ROW,
            complete=complete,
        )

    def learn_ids(self, ids: Ints | Sequence[int]) -> None:
        """Once the batch is committed."""
        for place, row in self._rows.items():
            place.id = int(ids[row]) if place.parent else 0
