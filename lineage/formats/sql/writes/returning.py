"""The rows that a write gives back, by RETURNING or by T-SQL's OUTPUT."""

from dataclasses import replace

from sqlglot import exp

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.model import Relation, Table
from lineage.formats.sql.query.scope import FromItem, Scope
from lineage.formats.sql.writes.assignments import insert_assignments


def returned_rows(
    context: StatementContext, statement: exp.Expr, target: Table, node: exp.Expr, scope: Scope
) -> Relation:
    """Replay the clauses of a statement that has written `target`, which `node` names.

    `scope` holds all else that it reads. Return the rows that go into no table.
    """
    clause = statement.args.get("returning")
    if not clause:
        return Relation()
    if target.is_temporary:
        target = context.temporary_tables.get(target.parts[-1].key, target)
    written = target.as_relation()
    aliases = ["inserted", "deleted"] if context.rules.name == "tsql" else [node.alias]
    names: list[QualifiedName] = [(context.rules.sql_name(alias),) for alias in aliases if alias]
    names = names or [target.parts]
    returned = Relation()
    for each in clause.expressions if isinstance(clause, exp.Tuple) else [clause]:
        part = context.part()
        inner = replace(scope, uses=part.uses, aliases={}, filters=set(scope.filters))
        inner.from_items = [*(FromItem(name, written) for name in names), *scope.from_items]
        inner.row = [*written.columns, *scope.row[len(written.columns) :]]
        rows = part.queries.select_list(each.expressions, inner)
        rows = replace(rows, filters=frozenset(scope.filters))
        part.uses.carried |= rows.filters
        if not target.is_temporary:
            part.uses.tables[target] = None
        if into := each.args.get("into"):
            _insert_into(part, into, rows)
        else:
            part.record_read(Relation())
            returned = rows
        context.uses.include(part.uses)
    context.uses.carry(returned)
    return returned


def _insert_into(context: StatementContext, node: exp.Expr, rows: Relation) -> None:
    table = context.table_at(node)
    names = context.column_names(node)
    context.uses.use_positions(rows)
    context.uses.account_for([*table.parts, *names])
    assignments = insert_assignments(context, table, names, rows)
    context.record_flow("insert", table, assignments, rows, fills_by_position=not names)
