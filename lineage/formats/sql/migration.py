"""Lists what a migration drops, renames or retypes among the entities that the catalog knows."""

import re
from dataclasses import dataclass, field, replace

from catalog.errors import quoted
from lineage.formats.resolver import EntityNode
from lineage.formats.sql.alterations import Action, Alteration
from lineage.formats.sql.model import Column, Script, Table
from lineage.formats.sql.order import Step
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.warehouse import Warehouse

_REPLACES = re.compile(r"\bCREATE\s+OR\s+(REPLACE|ALTER)\b", re.IGNORECASE)


@dataclass(frozen=True)
class SchemaChange:
    """One change that a statement makes to a stored entity, or one that could not be resolved."""

    file: str
    line: int
    statement: str
    action: Action
    node: EntityNode | None = None
    unresolved_reason: str = ""  # why there is no node
    is_recreated: bool = False  # a view that the migration drops, and makes again
    is_still_read: bool = False  # by a view that the migration itself has made


@dataclass(frozen=True)
class Migration:
    changes: list[SchemaChange] = field(default_factory=list)
    redefined: set[int] = field(default_factory=set)  # ids of views that it drops or replaces
    # Statements that are harmless only because the catalog lacks what they name. Each has the
    # table in which that was sought as its node, if it was a column.
    misses: list[SchemaChange] = field(default_factory=list)


def read_migration(scripts: list[Script], warehouse: Warehouse) -> Migration:
    """Replay scripts strictly in order, and list their changes. Stored routines are skipped."""
    replay = Replay(warehouse)
    migration = Migration()
    for script in scripts:
        for step in replay.add(script):
            if not step.statement.is_in_routine:
                _run_step(replay, step, migration)

    created_views = {
        table.node
        for table in warehouse.tables
        if table.node and table.is_view and table.is_declared and not table.is_dropped
    }
    for position, change in enumerate(migration.changes):
        if change.action == Action.DROP and change.node in created_views:
            migration.changes[position] = replace(change, is_recreated=True)
    return migration


def _run_step(replay: Replay, step: Step, migration: Migration) -> None:
    """Run one statement and add its changes: those it states, and those of replacing a table."""
    span = step.statement.span
    context = replay.context_of(step)
    blank = SchemaChange(step.script.name, span.line, span.text, Action.UNKNOWN)
    for alteration in step.outline.alterations:
        if alteration.action not in (Action.DROP, Action.RENAME, Action.RETYPE):
            continue
        table = context.find_table(alteration.target) if alteration.kind == "TABLE" else None
        change = _resolve(replace(blank, action=alteration.action), alteration, table, replay)
        if change:
            migration.changes.append(change)
        elif table and table.node and alteration.column and not table.find(alteration.column):
            migration.misses.append(replace(blank, action=alteration.action, node=table.node))
        if table and table.node and table.is_view and alteration.action == Action.DROP:
            migration.redefined.add(table.node.id)

    created = [] if step.outline.alterations else step.outline.creates
    replaced = list(filter(None, map(context.find_table, created)))
    if created and not replaced and _REPLACES.search(span.text):
        migration.misses.append(blank)
    columns_at_risk = [
        column
        for table in replay.warehouse.tables
        if table.is_dropped or table in replaced
        for column in table.columns
    ]
    errors_before = len(step.script.errors)
    replay.run_step(step)

    for _, error in step.script.errors[errors_before:]:
        migration.changes.append(replace(blank, unresolved_reason=error))
    for column in columns_at_risk:
        if column.is_dropped and column.node:
            migration.changes.append(replace(blank, action=Action.DROP, node=column.node))
    for table in replaced:
        if not (table.node and table.is_declared):
            continue
        if not table.is_closed:
            reason = f"Which columns {quoted(str(table))} keeps is not known."
            migration.changes.append(replace(blank, unresolved_reason=reason))
        if table.is_view:
            migration.redefined.add(table.node.id)


def _resolve(
    change: SchemaChange, alteration: Alteration, table: Table | None, replay: Replay
) -> SchemaChange | None:
    """Give a change its entity, or the reason why it has none.

    Return None if it cannot affect the catalog, as when the migration itself made the table.
    """

    def unresolved(reason: str) -> SchemaChange:
        return replace(change, unresolved_reason=reason)

    name = quoted(".".join(part.text for part in alteration.target))
    if alteration.kind not in ("TABLE", "SCHEMA"):
        return unresolved(f"What calls {name} is not tracked.")
    if alteration.kind == "SCHEMA":
        schemas = replay.warehouse.stored_schemas(alteration.target)
        if len(schemas) == 1:
            return replace(change, node=schemas[0])
        count = "several schemas" if schemas else "no schema"
        return unresolved(f"The catalog has {count} {name}.")
    if table is None or not (table.node or table.is_declared or table.is_temporary):
        if len(replay.warehouse.matching(alteration.target)) > 1:
            return unresolved(f"Several tables could be {name}. Name the schema or the provider.")
        return unresolved(f"The catalog has no table {name}.")

    column = table.find(alteration.column) if alteration.column else None
    if alteration.column and not column:
        if alteration.if_exists and table.is_closed:
            return None
        return unresolved(f"The catalog has no column {quoted(alteration.column.text)} in {name}.")
    subject = column or table
    if subject.node:
        return replace(change, node=subject.node, is_still_read=_is_read_by_view(subject, replay))
    if subject.is_declared or table.is_temporary:
        return None
    return unresolved(f"The catalog lacks that column of {name}.")


def _is_read_by_view(subject: Column | Table, replay: Replay) -> bool:
    """Whether a view that the replay has made, and not dropped, reads a column or table."""
    views = {flow.target: flow.uses for flow in replay.flows if flow.kind == "view"}
    return any(
        view and not view.is_dropped and subject in {*uses.named, *uses.starred, *uses.tables}
        for view, uses in views.items()
    )
