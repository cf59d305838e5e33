"""Follows assignments: to variables, to their fields and elements, and to a trigger's new row."""

from collections.abc import Sequence
from dataclasses import replace

from lineage.formats.sql.model import Flow, Relation, Table, Uses, Value, merge_values
from lineage.formats.sql.routines import contents, embedded
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.variables import Variable


def assign(frame: Frame, target: form.Target, content: Relation, *, adds: bool = False) -> None:
    """Put content into a target. If it `adds`, or is one element, the old content stays too."""
    variable, fields = frame.find_variable(target.name) or _implicit(frame, target)
    keys = merge_values(embedded.evaluate(frame, each).whole for each in target.subscripts)
    subscripts = keys.origins
    if keys.direct and frame.rules.name == "oracle":
        variable.keys = frame.keys_of(variable) or Variable(variable.name)
        frame.write(
            variable.keys, contents.joined(frame.read(variable.keys), contents.scalar(keys))
        )
    if variable.is_cursor:
        content = contents.filtered(contents.unpacked(content), frame.own_conditions)
    else:
        content = contents.flattened(content, frame.own_conditions | subscripts)
    old = frame.read(variable)
    adds = adds or bool(target.subscripts)
    if fields:
        field = old.find(fields[0]) or Value()
        if field.unnamed and not variable.table:
            frame.record_need(field.unnamed)
        if variable.table:
            write_row(frame, variable.table, Relation((content.whole.with_name(fields[0]),)))
            return  # the field is the table's column, which the write leads to
        value = contents.packed(content)
        if content.columns and value.unnamed:
            frame.record_need(value.unnamed)
        if adds or len(fields) > 1:
            value = contents.with_inner_field(contents.field_of(old, fields[0]), fields[1:], value)
        frame.write(variable, contents.with_field(old, fields[0], value))
        return
    note_positions(frame, content, variable.shape)
    if variable.table:
        write_row(frame, variable.table, contents.fitted(content, variable.shape))
        return
    if variable.is_scalar and content.columns:
        frame.record_need(content.whole.unnamed)
        content = contents.scalar(content.whole)
    content = contents.fitted(content, variable.shape)
    frame.write(variable, contents.joined(old, content) if adds else content)


def assign_row(
    frame: Frame, targets: Sequence[form.Target], rows: Relation, *, adds: bool = False
) -> None:
    """Put a row into one record, or its values into a variable each."""
    if len(targets) == 1 and _takes_a_row(frame, targets[0], rows):
        assign(frame, targets[0], rows, adds=adds)
        return
    note_positions(frame, rows, Relation((Value(),)))
    values = contents.values_for(rows, len(targets))
    if rows.open_tables:
        frame.program.note_unknown_columns(frame, rows)
    for target, value in zip(targets, values, strict=True):
        if value.unnamed:  # `*` brought it, and the variable would get another without it
            frame.record_need(value.unnamed)
        plain = replace(value, name=Value().name, unnamed=frozenset())
        assign(frame, target, contents.scalar(plain), adds=adds)


def note_positions(frame: Frame, rows: Relation, shape: Relation) -> None:
    """Record that rows go into fields by position, if either takes its columns from a table."""
    if shape.columns and rows.columns and rows.starred_tables != shape.starred_tables:
        tables = sorted(rows.starred_tables | shape.starred_tables, key=str)
        frame.record_need(tables=tables, by_position=True)


def write_row(frame: Frame, table: Table, row: Relation) -> None:
    """Record that a trigger sets columns of the row that is being written."""
    uses = Uses()
    conditions = frame.conditions
    assignments = [
        (table.column(value.name), value.with_indirect(conditions))
        for value in row.columns
        if table.find(value.name) or not table.is_closed
    ]
    uses.carry(Relation(tuple(value for _, value in assignments)))
    if not table.is_temporary:
        frame.flows.append(Flow(frame.owner, "update", uses, frame.line, table, assignments))


def _takes_a_row(frame: Frame, target: form.Target, rows: Relation) -> bool:
    found = frame.find_variable(target.name)
    if found is None:
        return True
    variable, fields = found
    if fields:
        return len(rows.columns) > 1
    if variable.is_scalar:
        return False
    is_one_record = len(rows.columns) == 1 and len(variable.shape.columns) > 1
    return not is_one_record


def _implicit(frame: Frame, target: form.Target) -> tuple[Variable, tuple[()]]:
    """Make the variable for a target that nothing declares."""
    if len(target.name) > 1 or frame.rules.name == "oracle":  # of a package that was not given
        return frame.summaries.session_variable(*target.name), ()
    variable = Variable(target.name[0])
    *_, outermost = frame.names.outward()
    outermost.variables[variable.name.key] = variable
    return variable, ()
