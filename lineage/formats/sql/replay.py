"""Goes through scripts as a database would, without running them, to learn what flows where."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from catalog.gaps import Cause
from lineage.formats.sql import ddl, dml
from lineage.formats.sql.audit import audit
from lineage.formats.sql.context import NotFollowedError, StatementContext
from lineage.formats.sql.model import Flow, Relation, Script, Table, Value
from lineage.formats.sql.order import Order, Step
from lineage.formats.sql.outline import guess_tables, outline_of
from lineage.formats.sql.parser import SQLGLOT_FAILURES, TOO_DEEP
from lineage.formats.sql.scripts import without_rollback
from lineage.formats.sql.statements import statements_of
from lineage.formats.sql.warehouse import Warehouse

_HANDLERS: dict[type[exp.Expr], Callable[[StatementContext, Any], None]] = {
    exp.Create: ddl.create,
    exp.Comment: ddl.comment,
    exp.Insert: dml.insert,
    exp.MultitableInserts: dml.multitable_insert,
    exp.Update: dml.update,
    exp.Delete: dml.delete,
    exp.Merge: dml.merge,
    exp.Copy: dml.copy,
}


class Replay:
    """Applies the statements of several scripts to a warehouse, and collects their flows.

    Statements run in order, except that one which creates a table runs before any in another
    script that needs it. So the files may come in any order.
    """

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.flows: list[Flow] = []
        self._steps: list[Step] = []
        self._temporary_tables: dict[Script, dict[str, Table]] = defaultdict(dict)

    def add(self, script: Script) -> list[Step]:
        """Parse a script and queue its statements."""
        rules = self.warehouse.rules
        statements = statements_of(without_rollback(script.text), rules)
        steps = [Step(script, statement, outline_of(statement, rules)) for statement in statements]
        self._steps += steps
        return steps

    def run(self) -> list[Flow]:
        """Run all queued steps, each after its prerequisites."""
        order = Order(self.warehouse, self._steps, self.context_of)
        for step in order.steps():
            self.run_step(step)
        return self.flows

    def context_of(self, step: Step) -> StatementContext:
        """Make a new context for a step, in which nothing has been used yet."""
        return StatementContext(
            warehouse=self.warehouse,
            script=step.script,
            statement=step.statement,
            table_names=[*step.outline.creates, *step.outline.needs],
            temporary_tables=self._temporary_tables[step.script],
            flows=self.flows,
        )

    def run_step(self, step: Step) -> None:
        """Run one step. If it is not understood, its script gets an error and table-level flows."""
        context = self.context_of(step)
        flows_before = len(self.flows)
        error = step.statement.error
        try:
            _apply(context, step)
        except NotFollowedError as cause:
            error = str(cause)
        except RecursionError:
            error = TOO_DEEP
        except SQLGLOT_FAILURES:
            error = "This statement has a form that is not understood."

        line = step.statement.span.line
        if error:
            del self.flows[flows_before:]
            _apply_guessed_tables(self.context_of(step))
            step.script.errors.append((line, error))
            context.add_gap(Cause.NOT_UNDERSTOOD, error)
        else:
            for warning in dict.fromkeys(context.uses.warnings):
                step.script.warnings.append((line, warning))
            audit(context, step.outline)


def _apply(context: StatementContext, step: Step) -> None:
    """Pass a statement to the function that handles its kind."""
    tree = step.statement.tree
    for change in step.outline.alterations:
        ddl.alter(context, change)
    if isinstance(tree, exp.Query | exp.Values):
        ddl.select(context, tree)
    elif isinstance(tree, exp.Alter):
        query = next((action for action in tree.actions if isinstance(action, exp.Query)), None)
        if query:  # ALTER VIEW … AS
            rows = context.queries.result(query, context.scope)
            ddl.define_table(context, context.table_name(tree.this), "View", rows, [])
    elif tree is not None and type(tree) in _HANDLERS:
        _HANDLERS[type(tree)](context, tree)
    if step.statement.command:
        step.statement.command.apply(context)


def _apply_guessed_tables(context: StatementContext) -> None:
    """Record an incomplete flow between the tables that a statement seems to read and write."""
    span = context.statement.span
    verb = span.tokens[0].word
    target_name, read = guess_tables(span, context.rules)
    tables = [context.table(name) for name in read]
    context.uses.tables = {table: None for table in tables if not table.is_temporary}
    context.uses.is_complete = False
    if target_name and verb == "CREATE":
        words = span.opening.split()[:6]
        type_name = "View" if "VIEW" in words else "Table"
        is_temporary = "TEMP" in words or "TEMPORARY" in words
        rows = Relation(unlisted=Value()) if read else None
        ddl.define_table(context, target_name, type_name, rows, [], is_temporary=is_temporary)
    elif target_name or read:
        target = context.table(target_name) if target_name else context.script.result
        context.record_flow(verb.lower(), target, [], Relation())
