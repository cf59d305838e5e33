"""Follows what a routine gives back: a value, rows, result sets and OUT parameters."""

from lineage.formats.sql.dialects import Name
from lineage.formats.sql.model import Assignments, Flow, Relation, Uses
from lineage.formats.sql.routines import contents
from lineage.formats.sql.routines.embedded import Rows
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.targets import note_positions

RESULT = "result"  # the name of a function's one value


def give_result(frame: Frame, rows: Rows, *, is_query: bool = False) -> None:
    """Add a value or rows to the result of the routine that is running."""
    activation = frame.activation
    content = contents.filtered(rows.relation, frame.own_conditions)
    note_positions(frame, content, activation.shape)
    declared = activation.routine.returns if activation.routine else None
    is_one_value = not activation.shape.columns and declared and not declared.is_table
    if is_query and is_one_value and len(content.columns) == 1:
        content = Relation(filters=content.filters, unlisted=content.columns[0])
    content = contents.fitted(content, activation.shape)
    activation.result = contents.joined(activation.result, content, by_position=True)
    record(frame, Rows(content, rows.context), has_ports=activation.has_ports)


def give_result_set(frame: Frame, rows: Rows) -> None:
    """Send the rows of a bare query to whoever called."""
    content = contents.filtered(rows.relation, frame.own_conditions)
    if frame.captured is not None:
        frame.captured.append(content)
    elif frame.summary:
        outcome = frame.summary.outcome
        outcome.result_sets = contents.joined(outcome.result_sets, content, by_position=True)
    elif rows.context:
        rows.context.record_select(rows.relation)
        return
    record(frame, Rows(content, rows.context), has_ports=frame.captured is None)


def record(frame: Frame, rows: Rows, *, has_ports: bool, name: Name | None = None) -> None:
    """Record the flow into a routine's results. Without `has_ports`, only what is read."""
    results = _at_ports(frame, rows.relation, name) if has_ports else []
    if rows.context:
        rows.context.uses.carried |= frame.own_conditions
        rows.context.record_read(rows.relation, results)
    elif results:
        uses = Uses()
        uses.carry(rows.relation)
        frame.flows.append(Flow(frame.owner, "select", uses, frame.line, assignments=results))


def _at_ports(frame: Frame, content: Relation, name: Name | None) -> Assignments:
    """Pair a result's values with their ports. An OUT parameter's fields are named after it."""
    if frame.summary is None:
        return []
    routine = frame.summary.routine
    stored_name = frame.rules.stored_name
    if not content.columns:
        returns = None if name else routine.form.returns
        port = routine.port(name or stored_name(RESULT), data_type=returns.text if returns else "")
        return [(port, content.whole)]
    prefix = f"{name.text}." if name else ""
    return [
        (routine.port(stored_name(prefix + (value.name.text or f"_c{position}"))), value)
        for position, value in enumerate(contents.flattened(content).columns)
    ]


def output_row(frame: Frame) -> Relation:
    """Return a PostgreSQL function's OUT parameters, or the columns of RETURNS TABLE, as a row."""
    outputs = frame.activation.outputs
    if len(outputs) == 1 and not frame.activation.shape.columns:
        return frame.read(outputs[0])
    return Relation(tuple(frame.read(each).whole.with_name(each.name) for each in outputs))


def pass_on(frame: Frame, rows: Relation) -> None:
    """Make a callee's result set one of the caller's. Its edges end at the callee."""
    if frame.captured is not None:
        frame.captured.append(rows)
    elif frame.summary:
        outcome = frame.summary.outcome
        outcome.result_sets = contents.joined(outcome.result_sets, rows, by_position=True)
