"""Adds to a batch the rows that have DataWorks' columns."""

from catalog.errors import HeadwaterError, quoted
from lineage.formats.base import ListedRow, ReadContext
from lineage.formats.dataworks import entities, ids
from lineage.formats.documents import checked, parse_json
from lineage.formats.lists.layouts import Cells, pop_required
from lineage.formats.lists.path_rows import PathRows
from lineage.formats.resolver import EntityNode
from lineage.formats.tree_batch import TreeBatchBuilder


class DataWorksRows:
    def __init__(self, batch: TreeBatchBuilder, context: ReadContext, path_rows: PathRows) -> None:
        self._batch = batch
        self._resolver = context.resolver
        self._validator = context.validator
        self._path_rows = path_rows

    def add_entity(self, cells: Cells, row: ListedRow) -> None:
        name = pop_required(cells, "name")
        row.subject = name
        type_name = pop_required(cells, "entity_type")
        attributes = _json_object(cells, "attributes_json")
        if "parent_entity_id" in cells:
            attributes[entities.PARENT] = cells["parent_entity_id"]
        if "columns_json" in cells:
            attributes[entities.COLUMNS] = cells["columns_json"]
        new = entities.NewEntity(
            type=type_name,
            name=name,
            comment=cells.get("comment", ""),
            attributes=attributes,
            custom=_json_object(cells, "custom_attributes_json"),
        )
        if self._validator is None:
            raise HeadwaterError("No entity types are known.")
        planned = entities.plan_entity(new, self._resolver, self._validator)
        made = dict(planned.add_to_tree(self._resolver))
        for node, properties in made.items():
            self._batch.declare(node, properties)
        row.subject = ids.id_of_node(next(iter(made)))
        row.entities = [self._batch.row(node) for node in made]

    def add_edge(self, cells: Cells, row: ListedRow) -> None:
        source = _end(cells, "src")
        destination = _end(cells, "dst")
        row.subject = f"{source.id} > {destination.id}"
        task = {
            "Id": pop_required(cells, "task_id"),
            "Type": pop_required(cells, "task_type"),
            "Attributes": _json_object(cells, "task_attributes_json"),
        }
        checked_task = checked(entities.Task, task)
        entities.check_end(source)
        entities.check_end(destination)
        # All that can fail comes first, so that a bad row leaves nothing in the batch.
        start = self._existing(source)
        end = self._existing(destination)
        via, properties = entities.add_task_node(self._resolver, checked_task)

        self._batch.declare(via)
        start = start or self._declare(source)
        end = end or self._declare(destination)
        self._batch.edge(start, end, properties=properties, via=via)
        row.edge = (self._batch.refer(start), self._batch.refer(end))

    def _existing(self, end: entities.End) -> EntityNode | None:
        """The node that an end names, or None for an end that is made by being named."""
        if end.id.startswith(ids.UNDECLARED):
            return None
        return self._path_rows.find_by_dataworks_id(end.id) or self._path_rows.find(end.id)

    def _declare(self, end: entities.End) -> EntityNode:
        node, properties = entities.add_undeclared_node(self._resolver, end)
        self._batch.declare(node, properties)
        return node


def _end(cells: Cells, side: str) -> entities.End:
    given = {"Id": pop_required(cells, f"{side}_id"), "Name": cells.get(f"{side}_name")}
    return checked(entities.End, given)


def _json_object(cells: Cells, column: str) -> dict[str, object]:
    try:
        value = parse_json(cells.get(column, "{}").encode())
    except HeadwaterError as error:
        raise HeadwaterError(f"In {quoted(column)}: {error}") from None
    if not isinstance(value, dict):
        raise HeadwaterError(f"The cell {quoted(column)} should hold a JSON object.")
    return value
