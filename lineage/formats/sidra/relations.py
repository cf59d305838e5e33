"""Relations between entities. They are read last, since they may name any entity of the input."""

from typing import Any

from catalog.errors import HeadwaterError, Problem, quoted
from catalog.vocabulary import DESCRIPTION, RELATION, RELATION_ATTRIBUTE, RELATION_KINDS, Role
from lineage.formats.base import ReadContext
from lineage.formats.resolver import EntityNode
from lineage.formats.sidra.rows import Row
from lineage.formats.tree_batch import TreeBatchBuilder

RELATION_LISTS = ("Relations", "EntityEntity", "EntityEntities")


class Relations:
    def __init__(self, batch: TreeBatchBuilder, reading: ReadContext) -> None:
        self._batch, self._reading = batch, reading
        self._noted: list[tuple[str, str, object, EntityNode | None]] = []
        self._datasets: list[tuple[str, EntityNode]] = []
        self._column_names: dict[str, str] = {}

    def know(self, local_id: str, dataset: EntityNode, column_names: dict[str, str]) -> None:
        self._datasets.append((local_id, dataset))
        self._column_names |= column_names

    def note(self, file: str, relations: list[Any], within: EntityNode | None = None) -> None:
        where = "/".join(["", *within.parts]) + ", " if within else ""
        self._noted += [
            (file, f"{where}Relations[{n}]", r, within) for n, r in enumerate(relations)
        ]

    def add_edges(self) -> None:
        for file, where, given, within in self._noted:
            try:
                self._add(Row(given), within)
            except HeadwaterError as error:
                self._reading.problems.append(Problem(file, None, f"{where}: {error}"))

    def _add(self, row: Row, within: EntityNode | None) -> None:
        parent, child = self._end(row, "Parent", within), self._end(row, "Child", within)
        if parent is child:
            raise HeadwaterError("Parent and Child are one entity.")
        given = str(row.take("Kind")).casefold()
        kinds = (k for n, k in enumerate(RELATION_KINDS) if given in (str(n), k.casefold()))
        if not (kind := next(kinds, None)):
            raise HeadwaterError(f"Kind must be 0 to 4, or one of {', '.join(RELATION_KINDS)}.")
        column = str(row.take("Attribute", "IdAttribute") or "")
        said = {
            RELATION: kind,
            DESCRIPTION: str(row.take("Description") or ""),
            RELATION_ATTRIBUTE: self._column_names.get(column, column),
        }
        self._batch.edge(parent, child, RELATION_KINDS[kind], said)

    def _end(self, row: Row, side: str, within: EntityNode | None) -> EntityNode:
        """By id, by name or by path. In an entity's own list, it is the end that is left out."""
        if (given := row.take(f"Id{side}Entity")) is not None:
            found = [place for id_, place in self._datasets if id_ == str(given)]
        elif (given := row.take(side, f"{side}Entity")) is not None:
            found = [place for _, place in self._datasets if place.name == given]
            near = [p for p in found if within and p.parts[0] == within.parts[0]]
            by_path = self._reading.resolver.at(
                str(given).removeprefix("/").split("/"), Role.DATASET
            )
            found = near or found or ([by_path] if by_path else [])
        elif within and within.role == Role.DATASET:
            found = [within]
        else:
            raise HeadwaterError(f"{side} is missing.")
        if len(found) != 1:
            count = "several entities" if found else "no entity"
            raise HeadwaterError(f"{side} {quoted(str(given))} names {count}.")
        return found[0]
