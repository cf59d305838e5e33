"""Rows with DataWorks' columns."""

from catalog.errors import HeadwaterError, quoted
from lineage.formats.base import ListedRow, ReadContext
from lineage.formats.dataworks import entities, ids
from lineage.formats.documents import checked, parse_json
from lineage.formats.lists.paths import Cells, PathRows, required
from lineage.formats.tree_batch import TreeBatchBuilder


class DataWorksRows:
    def __init__(self, batch: TreeBatchBuilder, reading: ReadContext, paths: PathRows) -> None:
        self._batch, self._reading, self._paths = batch, reading, paths

    def add_entity(self, cells: Cells, row: ListedRow) -> None:
        row.subject = name = required(cells, "name")
        overriding = {
            entities.PARENT: cells.get("parent_entity_id"),
            entities.COLUMNS: cells.get("columns_json"),
        }
        new = entities.NewEntity(
            type=required(cells, "entity_type"),
            name=name,
            comment=cells.get("comment", ""),
            attributes=_object_in(cells, "attributes_json")
            | {k: v for k, v in overriding.items() if v},
            custom=_object_in(cells, "custom_attributes_json"),
        )
        if self._reading.validator is None:
            raise HeadwaterError("No entity types are known.")
        places = self._reading.resolver
        placed = entities.plan_entity(new, places, self._reading.validator).placed(places)
        for place, properties in placed:
            self._batch.declare(place, properties)
        row.subject = ids.id_of_place(placed[0][0])
        row.entities = [self._batch.row(place) for place, _ in placed]

    def add_edge(self, cells: Cells, row: ListedRow) -> None:
        places = self._reading.resolver
        ends = [
            checked(
                entities.End,
                {"Id": required(cells, f"{side}_id"), "Name": cells.get(f"{side}_name")},
            )
            for side in ("src", "dst")
        ]
        row.subject = " > ".join(end.id for end in ends)
        given = {"Id": required(cells, "task_id"), "Type": required(cells, "task_type")}
        task = checked(
            entities.Task, given | {"Attributes": _object_in(cells, "task_attributes_json")}
        )
        for end in ends:
            entities.check_end(end)
        found = [
            None if end.id.startswith(ids.UNDECLARED) else self._paths.find(end.id) for end in ends
        ]
        via, properties = entities.place_task(places, task)
        made = [
            (place, None) if place else entities.place_undeclared(places, end)
            for place, end in zip(found, ends, strict=True)
        ]
        for place, said in [(via, {}), *made]:
            if said is not None:
                self._batch.declare(place, said)
        (start, _), (finish, _) = made
        self._batch.edge(start, finish, properties=properties, via=via)
        row.edge = self._batch.refer(start), self._batch.refer(finish)


def _object_in(cells: Cells, name: str) -> dict[str, object]:
    try:
        value = parse_json(cells.get(name, "{}").encode())
    except HeadwaterError as error:
        raise HeadwaterError(f"In {quoted(name)}: {error}") from None
    if not isinstance(value, dict):
        raise HeadwaterError(f"The cell {quoted(name)} should hold a JSON object.")
    return value
