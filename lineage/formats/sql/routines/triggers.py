"""Binds a trigger's NEW and OLD, or `inserted` and `deleted`, to its table."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from lineage.formats.sql.model import Flow, Relation, Table, Uses, Value
from lineage.formats.sql.query.scope import mention_column
from lineage.formats.sql.routines import contents, declarations, embedded, targets
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.model import Routine
from lineage.formats.sql.routines.variables import Variable
from lineage.formats.sql.splitting.tokens import Span

if TYPE_CHECKING:
    from lineage.formats.sql.routines.summaries import Summary


def bind(frame: Frame, routine: Routine) -> None:
    """Declare the variables of a trigger, in its own body or in that of its function."""
    trigger = routine.form.trigger
    table = routine.table
    if trigger is None or table is None:
        return
    frame.line = frame.summary.routine.form.line if frame.summary else routine.form.line
    rows = table.as_relation()
    shape = Relation(tuple(Value(value.name, unnamed=value.unnamed) for value in rows.columns))
    sets_new_row = trigger.timing == "before"
    for name in (*trigger.new_names, *trigger.old_names):
        is_written = sets_new_row and name in trigger.new_names
        is_rows = frame.rules.name == "tsql" or name.text.lower() not in ("new", "old")
        variable = Variable(name, shape, is_rows=is_rows, table=table if is_written else None)
        declarations.add_variable(frame, variable, rows)
    if frame.owner is not routine:
        _declare_texts(frame, routine)
    elif not table.is_temporary:
        columns = (table.find(name) or mention_column(table, name) for name in trigger.columns)
        uses = Uses(tables={table: None}, named=set(columns))
        frame.flows.append(Flow(routine, "trigger", uses, frame.line))


def bind_to_no_table(frame: Frame) -> None:
    """Declare the rows of a trigger's function that no known trigger runs."""
    for name in map(frame.rules.sql_name, ("new", "old")):
        declarations.add_variable(frame, Variable(name), contents.NOTHING)


def _declare_texts(frame: Frame, routine: Routine) -> None:
    """Declare what PostgreSQL tells a trigger's function, which may build SQL from it."""
    if routine.table is None or routine.form.trigger is None:
        return
    *schema, table = (part.text for part in routine.table.parts)
    call = routine.form.trigger.function
    arguments = [each.value.text.strip("'") for each in (call.arguments if call else ())]
    known = {
        "tg_table_name": [table],
        "tg_relname": [table],
        "tg_table_schema": schema[-1:],
        "tg_argv": arguments,
    }
    for name, texts in known.items():
        content = contents.scalar(Value(texts=frozenset(texts)))
        declarations.add_variable(frame, Variable(frame.rules.sql_name(name)), content)


def fire(summaries: Iterable["Summary"], flows: Iterable[Flow]) -> None:
    """Let what decides which rows a statement writes decide the writes of its table's triggers."""
    triggers: dict[tuple[Table | None, str], list[Summary]] = defaultdict(list)
    for summary in summaries:
        trigger = summary.routine.form.trigger
        for event in (*trigger.events, "merge") if trigger and summary.routine.table else ():
            triggers[summary.routine.table, event.lower()].append(summary)
    for flow in flows:
        for summary in triggers.get((flow.target, flow.kind), ()):
            changed = (value.indirect for _, value in flow.assignments if flow.kind == "update")
            contents.supply({summary.control: Value(indirect=flow.filters.union(*changed))})


def return_row(frame: Frame, value: Span) -> None:
    """Follow a trigger function's RETURN. Before a write, it gives the row, or NULL to skip it."""
    new = frame.names.variable(frame.rules.sql_name("new"))
    text = value.text.lower()
    content = (
        contents.NOTHING if text in ("new", "old", "null") else embedded.evaluate(frame, value)
    )
    if new is None or new.table is None:
        return
    if text == "null" and (conditions := frame.own_conditions):
        uses = Uses(carried=set(conditions))
        frame.flows.append(
            Flow(frame.owner, "update", uses, frame.line, new.table, filters=conditions)
        )
    elif content.columns:
        targets.write_row(frame, new.table, contents.fitted(content, new.shape))
