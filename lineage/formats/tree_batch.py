"""Saying things of places, as a batch."""

from collections.abc import Sequence

from catalog.arrays import NO_ROW, Ints
from catalog.batch import TagRow
from catalog.batch.builder import BatchBuilder, Values
from catalog.vocabulary import EdgeKind, Strength
from lineage.formats.resolver import EntityNode, EntityResolver


class TreeBatchBuilder:
    """A batch about places. Each gets one row, which mentions it unless more or less is said."""

    def __init__(self, places: EntityResolver, *, mentions_ends: bool = True) -> None:
        self._mentions_ends = mentions_ends
        self.builder, self._resolver = BatchBuilder(), places
        self._rows: dict[EntityNode, int] = {places.root: NO_ROW}
        self._mentioned, self._declared = set[EntityNode](), set[EntityNode]()

    def row(self, place: EntityNode) -> int:
        row = self.refer(place)
        while place.parent and place not in self._mentioned:
            self._mentioned.add(place)
            self.builder.amend(self._rows[place], strength=Strength.MENTIONS)
            place = place.parent
        return row

    def refer(self, place: EntityNode) -> int:
        """Its row, which claims nothing so far."""
        if place not in self._rows:
            assert place.parent is not None  # noqa: S101 - only the root has none
            above = self.refer(place.parent)
            self._rows[place] = self.builder.entity(
                above, place.name, place.type, strength=Strength.REFERS
            )
            for other in self._resolver.namesakes(
                place
            ):  # or the write path would take one for both
                self.builder.entity(above, other.name, other.type, strength=Strength.REFERS)
        return self._rows[place]

    def describe(self, place: EntityNode, properties: Values) -> None:
        self.builder.describe(self.row(place), {k: v for k, v in properties.items() if v})

    def declare(self, place: EntityNode, properties: Values | None = None) -> None:
        self.describe(place, properties or {})
        self.builder.amend(self.row(place), strength=Strength.DECLARES, type=place.type)
        self._declared.add(place)

    def declare_along(self, place: EntityNode, properties: Values | None = None) -> None:
        """With what it lies in, which might else vanish with another source."""
        self.declare(place, properties)
        above = place.parent
        while above and above.parent and above not in self._declared:
            self.declare(above)
            above = above.parent

    def tag(
        self, place: EntityNode, name: str, parent: str = "", *, propagates: bool = True
    ) -> None:
        self.builder.tags.append(TagRow(self.row(place), name, parent, propagates))

    def edge(
        self,
        start: EntityNode,
        end: EntityNode,
        kind: EdgeKind = EdgeKind.DIRECT,
        properties: Values | None = None,
        *,
        via: EntityNode | None = None,
        complete: bool = False,
        retracted: bool = False,
    ) -> None:
        row = self.row if self._mentions_ends else self.refer
        self.builder.edge(
            row(start),
            row(end),
            kind,
            {name: value for name, value in (properties or {}).items() if value},
            via=row(via) if via and via not in (start, end) else NO_ROW,
            complete=complete,
            retracted=retracted,
        )

    def learn_ids(self, ids: Ints | Sequence[int]) -> None:
        """Once the batch is committed."""
        for place, row in self._rows.items():
            place.id = int(ids[row]) if place.parent else 0
