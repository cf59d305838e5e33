"""A write to a view of one table goes into that table, unless a trigger or a rule takes it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from lineage.formats.sql.model import Column, Flow, Table, Uses

_WRITES = ("insert", "update", "delete", "merge", "copy")


def flows_through_views(flows: list[Flow], intercepted: Collection[Table]) -> list[Flow]:
    """Return the flows into the tables behind the views that statements write."""
    definitions = {flow.target: flow for flow in flows if flow.kind == "view"}
    found = []
    for write in flows:
        passed: set[Table | None] = set()
        pending = [write] if write.kind in _WRITES else []
        for flow in pending:
            is_new = flow.target not in passed and flow.target not in intercepted
            if is_new and (definition := definitions.get(flow.target)):
                passed.add(flow.target)
                pending += _passed_on(flow, definition)
        found += pending[1:]
    return found


def _passed_on(write: Flow, definition: Flow) -> Iterator[Flow]:
    """Yield a write as it reaches each table whose columns the view shows unchanged."""
    behind: dict[Column, Column] = {
        column: next(iter(value.direct))
        for column, value in definition.assignments
        if list(value.direct.values()) == [None]
    }
    assignments = [(behind[end], value) for end, value in write.assignments if end in behind]
    tables = dict.fromkeys(column.table for column, _ in assignments)
    if write.kind == "delete" and len(definition.uses.tables) == 1:
        tables = definition.uses.tables
    for table in tables:
        own = [(column, value) for column, value in assignments if column.table is table]
        carried = set(write.filters).union(*(value.origins for _, value in own))
        uses = Uses(carried=carried)
        yield replace(write, uses=uses, target=table, assignments=own, fills_by_position=False)
