"""Builds a small batch one row at a time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from catalog.arrays import NO_ROW
from catalog.batch import EDGES, ENTITIES, PROPERTIES, Batch, IdRow, TagRow
from catalog.paths import Part
from catalog.vocabulary import PROVIDER_TYPE, EdgeKind, Retraction, Strength

Values = Mapping[str, str | Sequence[str]]


class BatchBuilder:
    """Adding an entity returns its row, by which its children and edges name it."""

    def __init__(self) -> None:
        self._entities: list[dict[str, Any]] = []
        self._edges: list[dict[str, Any]] = []
        self._entity_properties: list[dict[str, Any]] = []
        self._edge_properties: list[dict[str, Any]] = []
        self.tags: list[TagRow] = []
        self.ids: list[IdRow] = []

    def provider(
        self, name: str, properties: Values | None = None, strength: Strength = Strength.DECLARES
    ) -> int:
        return self.entity(NO_ROW, name, PROVIDER_TYPE, properties, strength=strength)

    def entity(
        self,
        parent: int,
        name: str,
        type_name: str,
        properties: Values | None = None,
        *,
        strength: Strength = Strength.DECLARES,
        retracts: Retraction = Retraction.NOTHING,
    ) -> int:
        row = len(self._entities)
        self._entities.append(
            {
                "parent": parent,
                "name": name,
                "type": type_name,
                "provider": row if parent == NO_ROW else self._entities[parent]["provider"],
                "strength": strength,
                "retracts": retracts,
                "step": 0,
            }
        )
        self._entity_properties += _property_rows(row, properties)
        return row

    def describe(self, row: int, properties: Values) -> None:
        """Give an entity more properties."""
        self._entity_properties += _property_rows(row, properties)

    def amend(self, row: int, **columns: object) -> None:
        """Change columns of an entity's row, such as its type or strength."""
        self._entities[row] |= columns

    def refer(self, chain: Iterable[Part]) -> int:
        """Name a stored entity by its names and types from the provider down, claiming nothing."""
        row = NO_ROW
        for part in chain:
            row = self.entity(row, part.name, part.type or "", strength=Strength.REFERS)
        return row

    def edge(
        self,
        start: int,
        end: int,
        kind: EdgeKind = EdgeKind.DIRECT,
        properties: Values | None = None,
        *,
        via: int = NO_ROW,
        complete: bool = False,
        hidden: bool = False,
        retracted: bool = False,
    ) -> None:
        self._edge_properties += _property_rows(len(self._edges), properties)
        self._edges.append(
            {
                "start": start,
                "end": end,
                "kind": kind,
                "via": via,
                "complete": complete,
                "hidden": hidden,
                "retracted": retracted,
            }
        )

    def build(self) -> Batch:
        return Batch(
            entities=pa.Table.from_pylist(self._entities, ENTITIES),
            edges=pa.Table.from_pylist(self._edges, EDGES),
            entity_properties=pa.Table.from_pylist(self._entity_properties, PROPERTIES),
            edge_properties=pa.Table.from_pylist(self._edge_properties, PROPERTIES),
            tags=self.tags,
            ids=self.ids,
        )


def _property_rows(owner: int, properties: Values | None) -> list[dict[str, Any]]:
    return [
        {"owner": owner, "name": name, "value": value}
        for name, values in (properties or {}).items()
        for value in ([values] if isinstance(values, str) else values)
    ]
