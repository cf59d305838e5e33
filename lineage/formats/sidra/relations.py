"""Turns the relations between entities into edges."""

from dataclasses import dataclass
from typing import Any

from catalog.errors import HeadwaterError, Problem, quoted
from catalog.vocabulary import DESCRIPTION, RELATION, RELATION_ATTRIBUTE, RELATION_KINDS, Role
from lineage.formats.base import ReadContext
from lineage.formats.resolver import EntityNode
from lineage.formats.sidra.rows import Row
from lineage.formats.tree_batch import TreeBatchBuilder

RELATION_LISTS = ("Relations", "EntityEntity", "EntityEntities")


@dataclass(frozen=True)
class _QueuedRelation:
    file: str
    location: str  # in the file, for messages
    given: object
    within: EntityNode | None  # the provider or dataset whose list it is in


class Relations:
    """Keeps relations until all datasets are read, since one may name any dataset of the input."""

    def __init__(self, batch: TreeBatchBuilder, context: ReadContext) -> None:
        self._batch = batch
        self._context = context
        self._queued: list[_QueuedRelation] = []
        self._datasets: list[tuple[str, EntityNode]] = []
        self._column_names: dict[str, str] = {}

    def add_dataset(self, local_id: str, dataset: EntityNode, column_names: dict[str, str]) -> None:
        """Let relations name a dataset and its columns by the ids that they have in the input."""
        self._datasets.append((local_id, dataset))
        self._column_names |= column_names

    def queue(self, file: str, relations: list[Any], within: EntityNode | None = None) -> None:
        prefix = "/".join(["", *within.parts]) + ", " if within else ""
        for number, given in enumerate(relations):
            location = f"{prefix}Relations[{number}]"
            self._queued.append(_QueuedRelation(file, location, given, within))

    def add_edges(self) -> None:
        for relation in self._queued:
            try:
                self._add_edge(Row(relation.given), relation.within)
            except HeadwaterError as error:
                message = f"{relation.location}: {error}"
                self._context.problems.append(Problem(relation.file, None, message))

    def _add_edge(self, row: Row, within: EntityNode | None) -> None:
        parent = self._take_end(row, "Parent", within)
        child = self._take_end(row, "Child", within)
        if parent is child:
            raise HeadwaterError("Parent and Child are one entity.")
        kind = _take_kind(row)
        column = str(row.take("Attribute", "IdAttribute") or "")
        properties = {
            RELATION: kind,
            DESCRIPTION: str(row.take("Description") or ""),
            RELATION_ATTRIBUTE: self._column_names.get(column, column),
        }
        self._batch.edge(parent, child, RELATION_KINDS[kind], properties)

    def _take_end(self, row: Row, side: str, within: EntityNode | None) -> EntityNode:
        """Find one end by its id, name or path. In a dataset's own list, that may be left out."""
        if (given := row.take(f"Id{side}Entity")) is not None:
            found = [node for local_id, node in self._datasets if local_id == str(given)]
        elif (given := row.take(side, f"{side}Entity")) is not None:
            found = self._datasets_named(given, within)
        elif within and within.role == Role.DATASET:
            found = [within]
        else:
            raise HeadwaterError(f"{side} is missing.")
        if len(found) != 1:
            count = "several entities" if found else "no entity"
            raise HeadwaterError(f"{side} {quoted(str(given))} names {count}.")
        return found[0]

    def _datasets_named(self, name: object, within: EntityNode | None) -> list[EntityNode]:
        """Look for a name in the same provider, then in the whole input, and then as a path."""
        named = [node for _, node in self._datasets if node.name == name]
        in_provider = [node for node in named if within and node.parts[0] == within.parts[0]]
        if named:
            return in_provider or named
        node = self._context.resolver.at(str(name).removeprefix("/").split("/"), Role.DATASET)
        return [node] if node else []


def _take_kind(row: Row) -> str:
    """Read a relation's kind, which is given by number or by name."""
    given = str(row.take("Kind")).casefold()
    for number, kind in enumerate(RELATION_KINDS):
        if given in (str(number), kind.casefold()):
            return kind
    raise HeadwaterError(f"Kind must be 0 to 4, or one of {', '.join(RELATION_KINDS)}.")
