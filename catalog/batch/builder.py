"""Builds a batch one row at a time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from catalog.arrays import NO_ROW
from catalog.batch import EDGES, ENTITIES, PROPERTIES, Batch, IdRow, TagRow
from catalog.paths import Part
from catalog.vocabulary import PROVIDER_TYPE, EdgeKind, Retraction, Strength

Values = Mapping[str, str | Sequence[str]]


class _Columns:
    """Rows that never change, in one flat list. An object for each would take far more memory."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._width = len(schema)
        self._cells: list[object] = []

    def __len__(self) -> int:
        return len(self._cells) // self._width

    def add(self, *cells: object) -> None:
        """Add a row, whose cells are in the schema's order."""
        self._cells += cells

    def table(self) -> pa.Table:
        columns = [
            pa.array(self._cells[position :: self._width], field.type)
            for position, field in enumerate(self._schema)
        ]
        return pa.Table.from_arrays(columns, schema=self._schema)


class BatchBuilder:
    """Adding an entity returns its row, by which its children and edges name it."""

    def __init__(self) -> None:
        self._entities: list[dict[str, Any]] = []
        self._edges = _Columns(EDGES)
        self._entity_properties = _Columns(PROPERTIES)
        self._edge_properties = _Columns(PROPERTIES)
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
        _add_properties(self._entity_properties, row, properties)
        return row

    def describe(self, row: int, properties: Values) -> None:
        """Give an entity more properties."""
        _add_properties(self._entity_properties, row, properties)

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
        _add_properties(self._edge_properties, len(self._edges), properties)
        self._edges.add(start, end, kind, via, complete, hidden, retracted)

    def build(self) -> Batch:
        return Batch(
            entities=pa.Table.from_pylist(self._entities, ENTITIES),
            edges=self._edges.table(),
            entity_properties=self._entity_properties.table(),
            edge_properties=self._edge_properties.table(),
            tags=self.tags,
            ids=self.ids,
        )


def _add_properties(rows: _Columns, owner: int, properties: Values | None) -> None:
    for name, values in (properties or {}).items():
        for value in [values] if isinstance(values, str) else values:
            rows.add(owner, name, value)
