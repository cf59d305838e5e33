"""What a migration takes away from the tables that the catalog knows."""

from dataclasses import dataclass, field, replace

from catalog.errors import quoted
from lineage.formats.resolver import EntityNode
from lineage.formats.sql.alterations import Action, Alteration
from lineage.formats.sql.model import Script, Table
from lineage.formats.sql.replay import Replay, Step
from lineage.formats.sql.warehouse import Warehouse


@dataclass(frozen=True)
class SchemaChange:
    file: str
    line: int
    statement: str
    action: Action
    place: EntityNode | None = None
    doubt: str = ""  # why there is no place
    is_put_back: bool = False  # a view that the migration drops, and makes again
    is_still_read: bool = False  # by a view that the migration itself has made


@dataclass(frozen=True)
class Migration:
    changes: list[SchemaChange] = field(default_factory=list)
    redefined: set[int] = field(default_factory=set)  # views whose stored definition gives way


def read_migration(scripts: list[Script], warehouse: Warehouse) -> Migration:
    replay, migration = Replay(warehouse), Migration()
    for step in (step for script in scripts for step in replay.add(script)):
        if not step.statement.is_in_routine:
            _read_step(replay, step, migration)
    remade = {t.place for t in warehouse.tables if t.is_view and t.is_declared and not t.is_dropped}
    migration.changes[:] = [
        replace(
            change, is_put_back=change.action == Action.DROP and change.place in remade - {None}
        )
        for change in migration.changes
    ]
    return migration


def _read_step(replay: Replay, step: Step, migration: Migration) -> None:
    piece, context = step.statement.piece, replay.context_of(step)
    blank = SchemaChange(step.script.name, piece.line, piece.text, Action.UNKNOWN)
    for alteration in step.outline.alterations:
        if alteration.action not in (Action.ADD, Action.UNKNOWN):
            table = context.find(alteration.target) if alteration.kind == "TABLE" else None
            migration.changes.extend(
                _changes(replace(blank, action=alteration.action), alteration, table, replay)
            )
            if table and table.place and table.is_view and alteration.action == Action.DROP:
                migration.redefined.add(table.place.id)
    remade = [] if step.outline.alterations else [context.find(name) for name in step.outline.makes]
    before = [c for t in replay.warehouse.tables if t.is_dropped or t in remade for c in t.columns]
    faults = len(step.script.faults)
    replay.run_step(step)
    migration.changes.extend(
        replace(blank, doubt=fault) for _, fault in step.script.faults[faults:]
    )
    migration.changes.extend(
        replace(blank, action=Action.DROP, place=c.place)
        for c in before
        if c.is_dropped and c.place
    )
    for table in filter(None, remade):
        if table.place and table.is_declared and not table.is_closed:
            migration.changes.append(
                replace(blank, doubt=f"Which columns {quoted(str(table))} keeps is not known.")
            )
        if table.place and table.is_declared and table.is_view:
            migration.redefined.add(table.place.id)


def _changes(
    change: SchemaChange, alteration: Alteration, table: Table | None, replay: Replay
) -> list[SchemaChange]:
    name = quoted(".".join(part.text for part in alteration.target))
    if alteration.kind == "ROUTINE":
        return [replace(change, doubt=f"What calls {name} is not tracked.")]
    if alteration.kind == "SCHEMA":
        places = replay.warehouse.stored_schemas(alteration.target)
        doubt = f"The catalog has {'several schemas' if places else 'no schema'} {name}."
        return [
            replace(change, place=places[0]) if len(places) == 1 else replace(change, doubt=doubt)
        ]
    if table is None or not (table.place or table.is_declared or table.contents):
        is_ambiguous = len(replay.warehouse.fitting(alteration.target)) > 1
        advice = (
            "Several tables could be {}. Name the schema or the provider."
            if is_ambiguous
            else "The catalog has no table {}."
        )
        return [replace(change, doubt=advice.format(name))]
    column = table.find(alteration.column) if alteration.column else None
    if alteration.column and not column:
        if alteration.is_optional and table.is_closed:
            return []
        return [
            replace(
                change,
                doubt=f"The catalog has no column {quoted(alteration.column.text)} in {name}.",
            )
        ]
    subject = column or table
    views = {flow.target: flow.uses for flow in replay.flows if flow.kind == "view"}
    is_read = any(
        view and not view.is_dropped and subject in {*uses.named, *uses.starred, *uses.tables}
        for view, uses in views.items()
    )
    if subject.place:
        return [replace(change, place=subject.place, is_still_read=is_read)]
    return (
        []
        if subject.is_declared or table.contents
        else [replace(change, doubt=f"The catalog lacks that column of {name}.")]
    )
