"""Goes through scripts as a database would, without running them, to learn what flows where."""

from collections.abc import Callable, Iterator
from typing import Any

from sqlglot import exp

from catalog.gaps import Cause
from catalog.watchdog import OverBudget
from lineage.formats.sql.audit import audit
from lineage.formats.sql.context import NotFollowedError, StatementContext
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.model import DML_STATEMENTS, Flow, Relation, Script, Value
from lineage.formats.sql.objects.after_replay import settle
from lineage.formats.sql.order import Order, Step
from lineage.formats.sql.outline import guess_tables, outline_of
from lineage.formats.sql.parsing.parser import SQLGLOT_FAILURES, TOO_COSTLY, TOO_DEEP, Statement
from lineage.formats.sql.parsing.tree_store import TreeStore
from lineage.formats.sql.routines.commands import Code
from lineage.formats.sql.routines.embedded import NestedStep
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.model import Routine
from lineage.formats.sql.routines.program import Program
from lineage.formats.sql.routines.registry import RoutineRegistry
from lineage.formats.sql.routines.remarks import Remarks
from lineage.formats.sql.routines.unknown_calls import latent_gap
from lineage.formats.sql.schema import ddl
from lineage.formats.sql.schema.alter import alter
from lineage.formats.sql.schema.alterations import Action
from lineage.formats.sql.splitting.statements import statements_of
from lineage.formats.sql.warehouse import Warehouse
from lineage.formats.sql.writes import dml
from lineage.formats.sql.writes.updatable_views import flows_through_views
from lineage.formats.sql_trees.budget import allow_columns, analysis_budget

_HANDLERS: dict[type[exp.Expr], Callable[[StatementContext, Any], object]] = {
    exp.Create: ddl.create,
    exp.Comment: ddl.comment,
    exp.MultitableInserts: dml.multitable_insert,
    exp.Copy: dml.copy,
}


class Replay:
    """Applies the statements of several scripts to a warehouse, and collects their flows.

    Statements run in order, except that one which creates a table runs before any in another
    script that needs it. So the files may come in any order. Routines are analysed after them all.

    `run_statement` is for a caller that runs the steps itself, strictly in order. It gets each
    plain statement that a block, a string or a called routine holds, and passes it to `run_step`.
    """

    def __init__(
        self, warehouse: Warehouse, run_statement: Callable[[Step], None] | None = None
    ) -> None:
        self.warehouse = warehouse
        self.flows: list[Flow] = []
        self._program = Program(
            warehouse, self.flows, self.context_of, self.run_step, run_statement
        )
        self._steps: list[Step] = []
        self.trees = TreeStore()
        self._remarks_of_views: list[tuple[Flow, Remarks]] = []

    @property
    def routines(self) -> RoutineRegistry:
        return self._program.routines

    @property
    def queued(self) -> Iterator[Statement]:
        return (step.statement for step in self._steps)

    @property
    def is_conditional(self) -> bool:
        """Whether the statement that is being run lies in a branch, a loop or a handler."""
        return self._program.is_conditional

    def add(
        self,
        script: Script,
        statements: list[Statement] | None = None,
        session: Script | None = None,
    ) -> list[Step]:
        """Queue some or all of a script's statements. `session` is the script that includes it."""
        rules = self.warehouse.rules
        if statements is None:
            statements = statements_of(script.text, rules)
        for statement in statements:
            if isinstance(statement.command, Code):
                self._program.announce(statement.command)
        steps = [
            Step(script, statement, outline_of(statement, rules), session=session)
            for statement in statements
        ]
        self._steps += steps
        return steps

    def run(self) -> list[Flow]:
        """Run all queued steps, each after its prerequisites, and then analyse the routines."""
        for step in Order(self.warehouse, self._steps, self.context_of).steps():
            self.trees.take_out(step)
            self.run_step(step)
            self.trees.drop(step)
            # The flows that follow can use the memory of its tokens.
            step.statement = Statement(step.statement.span.part(0, 1))
        self._steps = []
        self._forget_remarks_of_former_views()
        self._program.finish()
        intercepted = {routine.table for routine in self.routines.defined if routine.table}
        self.flows += flows_through_views(self.flows, intercepted)
        settle(self.warehouse, self.flows, self._is_routine)
        return self.flows

    def flows_of(self, routine: Routine) -> list[Flow]:
        """Analyse one routine for the tables as they are now. Its gaps and problems go onto it."""
        return self._program.flows_of(routine)

    def context_of(self, step: Step) -> StatementContext:
        """Make a new context for a step, in which nothing has been used yet."""
        frame = self._frame_of(step)
        return StatementContext(
            warehouse=self.warehouse,
            script=step.script,
            statement=step.statement,
            table_names=[*step.outline.creates, *step.outline.needs],
            temporary_tables=frame.state.tables,
            flows=frame.flows,
            write=dml.write,
            locals=frame,
        )

    def run_step(self, step: Step) -> None:
        """Run one step. If it is not understood, its script gets an error and table-level flows."""
        frame = self._frame_of(step)
        statement = step.statement
        if not isinstance(step, NestedStep):
            frame.start_statement(step.script, statement)
        if isinstance(statement.command, Code):
            self._program.apply(frame, statement.command)
            return
        frame.runs_calls = not statement.span.opening.startswith(("CREATE", "ALTER"))
        last_flows = frame.flows[-1:]
        remarks_before = Remarks.counts(step.script)
        self._run_plain(step, frame)
        frame.runs_calls = True
        if frame.summary:
            return
        for flow in frame.flows[-1:]:
            if flow.kind == "view" and flow not in last_flows:
                self._remarks_of_views.append((flow, Remarks.since(step.script, remarks_before)))
        for change in step.outline.alterations:
            if change.kind == "SCHEMA" and change.action == Action.DROP:
                self.routines.drop_schema(change.target, step.script)

    def _run_plain(self, step: Step, frame: Frame) -> None:
        context = self.context_of(step)
        flows_before = len(frame.flows)
        error = step.statement.error
        allow_columns(step.statement.span.length)
        try:
            with analysis_budget(step.statement.span.length):
                if isinstance(step, NestedStep) and step.apply:
                    step.apply(context)
                else:
                    _apply(context, step)
        except NotFollowedError as cause:
            error = str(cause)
        except (OverBudget, MemoryError):
            error = TOO_COSTLY
        except RecursionError:
            error = TOO_DEEP
        except SQLGLOT_FAILURES:
            error = "This statement has a form that is not understood."

        line = step.statement.span.line
        if error:
            del frame.flows[flows_before:]
            _apply_guessed_tables(self.context_of(step))
            step.script.errors.append((line, error))
            context.add_gap(Cause.NOT_UNDERSTOOD, error)
            return
        for warning in dict.fromkeys(context.uses.warnings):
            step.script.warnings.append((line, warning))
        for name in context.uses.unknown_functions:
            step.script.gaps.append(latent_gap(name, step.script, line))
        if not isinstance(step, NestedStep) or step.is_audited or not context.uses.is_complete:
            audit(context, step.outline, _flows_since(frame.flows, flows_before, context))

    def _is_routine(self, name: QualifiedName) -> bool:
        return bool(self.routines.find_package(name) or self.routines.find(name, ()))

    def _frame_of(self, step: Step) -> Frame:
        if isinstance(step, NestedStep):
            return step.frame
        return self._program.frame_of(step.session or step.script)

    def _forget_remarks_of_former_views(self) -> None:
        """A view that has been replaced or dropped needs nothing, and so leaves no gap."""
        living = {flow for flow in self.flows if flow.target and not flow.target.is_dropped}
        for flow, remarks in self._remarks_of_views:
            if flow not in living:
                remarks.remove_from(flow.script)
        self._remarks_of_views = []


def _flows_since(flows: list[Flow], count: int, context: StatementContext) -> list[Flow]:
    """The flows of a statement. One that replaces a view also takes earlier ones away."""
    return flows[count:] or [flow for flow in flows[-1:] if flow.uses is context.uses]


def _apply(context: StatementContext, step: Step) -> None:
    """Pass a statement to the function that handles its kind."""
    tree = step.statement.tree
    for change in step.outline.alterations:
        alter(context, change)
    if isinstance(tree, exp.Query | exp.Values):
        ddl.select(context, tree)
    elif isinstance(tree, DML_STATEMENTS):
        dml.write(context, tree)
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
    is_in_routine = isinstance(context.script, Routine)
    is_redefined = is_in_routine and target_name and context.find_table(target_name)
    if target_name and verb == "CREATE" and not is_redefined:
        words = span.opening.split()[:6]
        type_name = "View" if "VIEW" in words else "Table"
        is_temporary = "TEMP" in words or "TEMPORARY" in words
        rows = Relation(unlisted=Value()) if read else None
        ddl.define_table(context, target_name, type_name, rows, [], is_temporary=is_temporary)
    elif target_name or read:
        target = context.table(target_name) if target_name else context.script.result
        context.record_flow(verb.lower(), target, [], Relation())
