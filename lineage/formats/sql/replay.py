"""Goes through scripts as a database would, without running them, to learn what flows where."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from lineage.formats.sql import ddl, dml
from lineage.formats.sql.alterations import Action
from lineage.formats.sql.context import NotFollowedError, StatementContext
from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.model import Flow, Relation, Script, Table, Value
from lineage.formats.sql.outline import Outline, guess_tables, outline_of
from lineage.formats.sql.parser import SQLGLOT_FAILURES, TOO_DEEP, Statement
from lineage.formats.sql.scripts import without_rollback
from lineage.formats.sql.statements import statements_of
from lineage.formats.sql.warehouse import Warehouse, suffixes_match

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


@dataclass(eq=False)
class Step:
    """One statement of a replay."""

    script: Script
    statement: Statement
    outline: Outline
    is_started: bool = False


class Replay:
    """Applies the statements of several scripts to a warehouse, and collects their flows.

    Statements run in order, except that one which creates a table runs before any in another
    script that needs it. So the files may come in any order.
    """

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.flows: list[Flow] = []
        self._steps: list[Step] = []
        # The steps that create a table, and those that alter its columns, by `_table_key`.
        self._creators: dict[str, list[tuple[QualifiedName, Step]]] = defaultdict(list)
        self._column_changers: dict[str, list[Step]] = defaultdict(list)
        self._temporary_tables: dict[Script, dict[str, Table]] = defaultdict(dict)

    def add(self, script: Script) -> list[Step]:
        """Parse a script and queue its statements."""
        rules = self.warehouse.rules
        statements = statements_of(without_rollback(script.text), rules)
        steps = [Step(script, statement, outline_of(statement, rules)) for statement in statements]
        for step in steps:
            created = [self._full_names(name, step)[0] for name in step.outline.creates]
            if script.result:
                created.append(script.result.parts)
            for name in created:
                self._creators[_table_key(name)].append((name, step))
            alterations = step.outline.alterations
            for key in {_table_key(change.target) for change in alterations if change.column}:
                self._column_changers[key].append(step)
        self._steps += steps
        return steps

    def run(self) -> list[Flow]:
        """Run all queued steps, each after its prerequisites."""
        for first in self._steps:
            if first.is_started:
                continue
            # A stack of our own: a chain of views may be longer than Python's.
            stack = [(first, self._prerequisites(first))]
            while stack:
                step, prerequisites = stack[-1]
                step.is_started = True
                earlier = next((other for other in prerequisites if not other.is_started), None)
                if earlier:
                    stack.append((earlier, self._prerequisites(earlier)))
                else:
                    stack.pop()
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
        else:
            for warning in dict.fromkeys(context.uses.warnings):
                step.script.warnings.append((line, warning))

    def _full_names(self, name: QualifiedName, step: Step) -> list[QualifiedName]:
        return self.warehouse.full_names(name, step.statement.search_path)

    def _prerequisites(self, step: Step) -> Iterator[Step]:
        """Yield the steps that must run first. Each is chosen only once those before have run."""
        for name in step.outline.needs:
            if len(name) == 1 and name[0].key in self._temporary_tables[step.script]:
                continue
            creator = self._pending_creator(name, step)
            if creator:
                yield creator
            yield from self._pending_column_changes(name, step, creator)

    def _pending_creator(self, name: QualifiedName, step: Step) -> Step | None:
        """Find the step of another script that creates a table, unless the table exists by now."""
        creators = self._creators.get(_table_key(name), [])
        candidates = self._full_names(name, step)
        if self.warehouse.may_guess_schema(name, step.statement.search_path):
            candidates.append(name)
        for candidate in candidates:
            matches = [
                creator
                for created, creator in creators
                if creator is not step and suffixes_match(created, candidate)
            ]
            if matches:
                exists = any(creator.is_started for creator in matches)
                return None if exists or matches[0].script is step.script else matches[0]
        return None

    def _pending_column_changes(
        self, name: QualifiedName, step: Step, creator: Step | None
    ) -> Iterator[Step]:
        """Yield the ALTERs of a table, in other scripts, that must run before a step.

        They are those in the script of `creator`, and those that add a column that the step names.
        """
        changers = self._column_changers.get(_table_key(name))
        if not changers or step.outline.alterations:
            return
        table = self.context_of(step).find_table(name)
        if table is None:
            return
        words = {token.text.strip('"`[]').casefold() for token in step.statement.span.tokens}
        for other in changers:
            if other.is_started or other.script is step.script:
                continue
            adds_needed_column = any(
                new.text.casefold() in words and not table.find(new) for new in _new_names(other)
            )
            if adds_needed_column or (creator and other.script is creator.script):
                yield other


def _table_key(name: QualifiedName) -> str:
    return name[-1].text.casefold()


def _new_names(step: Step) -> Iterator[Name]:
    """Yield the names that a step's alterations bring in, by adding or renaming."""
    for change in step.outline.alterations:
        name = change.new_name[-1] if change.new_name else change.column
        if name and change.action in (Action.ADD, Action.RENAME):
            yield name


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
