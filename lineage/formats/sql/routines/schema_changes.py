"""DDL in a stored routine. It runs some other time, and so leaves the tables as they are.

The routine needs what it alters, and data moves as its statements say. A table that nothing else
defines is made.
"""

from collections.abc import Callable
from functools import partial

from sqlglot import exp

from lineage.formats.sql.context import TEMPORARY_SIGNS, StatementContext
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.model import Relation, Table
from lineage.formats.sql.objects.commands import MovesRows
from lineage.formats.sql.order import Step
from lineage.formats.sql.query.strings import MARK
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.model import Routine
from lineage.formats.sql.schema.alterations import Action
from lineage.formats.sql.splitting.tokens import name_at

_TEMPORARY = frozenset(["TEMP", "TEMPORARY", "VOLATILE"])


def way_to_apply(frame: Frame, step: Step) -> Callable[[StatementContext], None] | None:
    """Return how a routine's DDL is replayed, or None if that is as in a script."""
    statement = step.statement
    if statement.error or isinstance(statement.tree, exp.Copy):
        return None
    if isinstance(statement.command, MovesRows):
        return statement.command.apply_in_routine
    context = frame.program.context_of(step)
    if changes := step.outline.alterations:
        tables = (context.find_table(change.target) for change in changes if change.target)
        is_of_temporaries = [bool(table and table.is_temporary) for table in tables]
        return None if is_of_temporaries and all(is_of_temporaries) else partial(_alter, step)
    if statement.span.tokens[0].word in ("TRUNCATE", "REFRESH", "COPY"):
        return None
    if statement.tree is None or not step.outline.creates:
        return partial(_use_names, [*step.outline.needs])
    name = step.outline.creates[0]
    is_temporary = _TEMPORARY.intersection(statement.span.opening.split()[:5])
    if is_temporary or name[-1].text.startswith(TEMPORARY_SIGNS):
        return None
    table = context.find_table(name)
    is_defined = table and table.is_closed and not isinstance(table.maker, Routine)
    is_borrowed = isinstance(frame.owner, Routine) and frame.owner.is_stored
    if is_defined or is_borrowed or any(MARK.search(part.text) for part in name):
        return partial(_refill, name, statement.tree)
    return None


def _refill(name: QualifiedName, tree: exp.Expr, context: StatementContext) -> None:
    """Replay a CREATE as the filling of a table that is there."""
    query = tree.expression if isinstance(tree, exp.Create) else tree
    table = context.table(name)
    if query is None:
        context.uses.account_for(
            context.rules.name_of(each) for each in tree.find_all(exp.Identifier)
        )
        return
    rows = context.queries.result(query, context.queries.scope_of(tree, context.scope))
    if isinstance(tree, exp.Create):
        rows = context.scope.renamed(rows, context.column_names(tree.this))
    _fill(context, table, rows)


def _fill(context: StatementContext, table: Table, rows: Relation) -> None:
    assignments = [(table.column(value.name), value) for value in rows.columns]
    context.record_flow("create", table, assignments, rows)


def _alter(step: Step, context: StatementContext) -> None:
    needed = []
    for change in step.outline.alterations:
        table = context.find_table(change.target) if change.kind == "TABLE" else None
        if table is None:
            continue
        if change.action == Action.RENAME and not change.column:
            new_name = (*change.target[: -len(change.new_name)], *change.new_name)
            part = context.part()
            part.uses.tables[table] = None
            part.uses.starred.update(table.columns)
            _fill(part, context.table(new_name), table.as_relation())
        if change.column or change.constraint or not change.if_exists:
            needed.append(change.target)
    _use_names(needed, context)


def _use_names(names: list[QualifiedName], context: StatementContext) -> None:
    """Record that a statement needs some tables, and each of their columns that it names."""
    tokens = context.statement.span.tokens
    words = [name for token in tokens for name in name_at([token], 0, context.rules)]
    context.uses.account_for(words)
    for table in filter(None, map(context.find_table, names)):
        if not table.is_temporary:
            context.uses.tables[table] = None
            context.uses.named.update(filter(None, map(table.find, words)))
    context.record_read(Relation())
