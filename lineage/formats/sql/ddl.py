"""Statements that make, change or drop tables and views."""

from dataclasses import replace

from sqlglot import exp

from lineage.formats.sql.alterations import Action, Alteration
from lineage.formats.sql.context import Context, NotFollowedError
from lineage.formats.sql.dialects import Name, Qualified
from lineage.formats.sql.model import Column, Relation, Table, Value
from lineage.formats.sql.warehouse import ends_alike

_GENERATED = (exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint)


def create(context: Context, statement: exp.Create) -> None:
    if statement.kind not in ("TABLE", "VIEW"):
        if statement.kind not in ("SCHEMA", "DATABASE", "INDEX", "SEQUENCE"):
            raise NotFollowedError(f"CREATE {statement.kind} is not understood.")
        return
    clause = statement.args.get("properties")
    properties = clause.expressions if clause else []
    kinds = {type(found) for found in properties}
    type_name = "Materialized View" if exp.MaterializedProperty in kinds else statement.kind.title()
    definitions = [
        *(statement.this.expressions if isinstance(statement.this, exp.Schema) else []),
        *(
            d
            for p in properties
            if isinstance(p, exp.PartitionedByProperty)
            for d in p.this.expressions
            if isinstance(d, exp.ColumnDef)
        ),
    ]
    names = [
        context.rules.name_of(d)
        for d in definitions
        if isinstance(d, exp.ColumnDef | exp.Identifier)
    ]
    rows = None
    if query := statement.expression or (
        statement.args.get("clone") and statement.args["clone"].this
    ):
        rows = context.queries.result(query, context.queries.scope_of(statement, context.scope))
        context.uses.is_whole &= not (rows.open and names)
        is_by_name = context.rules.name == "mysql" and type_name == "Table"
        rows = rows if is_by_name else rows.renamed(names)
    models = [context.table(context.parts(node)) for node in _models(statement)]
    table = define(
        context,
        context.parts(statement.this),
        type_name,
        rows,
        [*(column.name for model in models for column in model.columns), *names],
        is_temporary=exp.TemporaryProperty in kinds,
        keeps_existing=bool(statement.args.get("exists")),
    )
    table.is_closed &= all(model.is_closed for model in models)
    table.comment = _comment_in(properties) or table.comment
    for original in (column for model in models for column in model.columns):
        table.column(original.name).data_type = original.data_type
    for definition in definitions:
        if isinstance(definition, exp.ColumnDef):
            _describe(context, table.column(context.rules.name_of(definition)), definition)
    for parent in (
        p for p in properties if isinstance(p, exp.InheritsProperty | exp.PartitionedOfProperty)
    ):
        for node in parent.find_all(exp.Table):  # reading a parent reads its children's rows too
            whole = context.table(context.parts(node))
            pairs = [(column, Value.of(table.column(column.name))) for column in whole.columns]
            context.uses.tables[table] = None
            context.record("partition", whole, pairs, Relation())


def define(
    context: Context,
    parts: Qualified,
    type_name: str,
    rows: Relation | None,
    names: list[Name],
    *,
    is_temporary: bool = False,
    keeps_existing: bool = False,
) -> Table:
    """A table with these columns, and with those of `rows`, from which it is filled."""
    if is_temporary or parts[-1].text.startswith("#"):
        table = context.temporary_table(parts, rows or Relation(tuple(map(Value, names))))
        context.record("create", None, [], rows or Relation())
        return table
    table = context.warehouse.define(parts, context.statement.search_path)
    if table.is_view and table.is_declared:
        context.flows[:] = [f for f in context.flows if f.target is not table or f.kind != "view"]
    is_kept = keeps_existing and table.is_declared and not table.is_dropped
    table.type, table.is_declared, table.is_dropped = type_name, True, False
    fill(context, table, "view" if table.is_view else "create", rows, names, is_kept=is_kept)
    return table


def fill(
    context: Context,
    table: Table,
    kind: str,
    rows: Relation | None,
    names: list[Name],
    *,
    is_kept: bool = False,
) -> None:
    values = rows.columns if rows else ()
    columns = [table.column(name) for name in [*names, *(value.name for value in values)]]
    if not is_kept:
        table.copies = tuple(
            source for source in (rows.open if rows else ()) if source is not table
        )
        table.is_closed = bool(columns) and not (rows and rows.open)
        for column in set(table.columns).difference(columns) if table.is_closed else ():
            column.is_dropped = True
        table.known = {column.name.key: column for column in [*columns, *table.known.values()]}
    for column in columns:
        column.is_declared = True
    if rows is not None:
        context.record(kind, table, [(table.column(v.name), v) for v in values], rows)


def select(context: Context, query: exp.Expr) -> None:
    rows = context.queries.result(query, context.scope)
    into = next((s.args["into"] for s in query.find_all(exp.Select) if s.args.get("into")), None)
    is_variable = context.statement.has_variables and context.rules.name != "tsql"
    if into and isinstance(into.this, exp.Table) and not is_variable:
        is_temporary = bool(into.args.get("temporary"))
        define(context, context.parts(into.this), "Table", rows, [], is_temporary=is_temporary)
    elif context.script.result:
        result = context.script.result
        fill(context, result, "model", rows, [], is_kept=result.is_closed)
    else:
        context.record("select", None, [], rows)


def comment(context: Context, statement: exp.Comment) -> None:
    if not isinstance(statement.this, exp.Table | exp.Column):
        raise NotFollowedError("What this comment is on is not understood.")
    parts, text = context.rules.parts_of(statement.this), statement.expression.name
    if isinstance(statement.this, exp.Column) and len(parts) > 1:
        context.table(parts[:-1]).column(parts[-1]).comment = text
    else:
        context.table(parts).comment = text


def alter(context: Context, change: Alteration) -> None:
    if change.action == Action.UNKNOWN:
        raise NotFollowedError("What this statement alters is not understood.")
    if change.kind == "SCHEMA":
        for inside in context.warehouse.tables:
            *schema, name = inside.parts
            if inside.is_declared and schema and ends_alike(tuple(schema), change.target):
                moved = (*change.new_name, name)
                alter(context, replace(change, kind="TABLE", target=inside.parts, new_name=moved))
    elif change.column:
        _alter_column(context, context.table(change.target), change.column, change)
    elif change.kind == "TABLE" and (table := context.find(change.target)):
        if table.contents is not None:
            del context.temporary[table.parts[-1].key]
        elif change.action == Action.RENAME:
            context.warehouse.rename(
                table, (*table.parts[: -len(change.new_name)], *change.new_name)
            )
        elif context.warehouse.find(change.target, context.statement.search_path, [table.parts]):
            _drop(context, table, cascades=change.cascades)


def _drop(context: Context, table: Table, *, cascades: bool) -> None:
    doomed = [table]
    for dropped in doomed:
        dropped.is_dropped = True
        readers = (f.target for f in context.flows if f.kind == "view" and dropped in f.uses.tables)
        doomed += [view for view in readers if view and not view.is_dropped] if cascades else []


def _alter_column(context: Context, table: Table, name: Name, change: Alteration) -> None:
    if change.action == Action.DROP and not table.find(name):
        return
    column = table.column(name)
    if change.action == Action.DROP:
        column.is_dropped = True
    elif change.action == Action.RENAME:
        column.name, column.place, column.is_declared = change.new_name[-1], None, True
        others = (c for c in table.known.values() if c is column or c.name.key != column.name.key)
        table.known = {c.name.key: c for c in others}
    elif change.definition:
        _describe(context, column, change.definition)


def _describe(context: Context, column: Column, definition: exp.Expr) -> None:
    column.is_declared = True
    data_type = definition.args.get("kind") if isinstance(definition, exp.ColumnDef) else definition
    if data_type:
        column.data_type = data_type.sql(context.rules.dialect)
    column.comment = _comment_in(list(definition.walk())) or column.comment
    if generated := definition.find(*_GENERATED, exp.AutoIncrementColumnConstraint):
        column.is_generated = True
        formula = (
            generated.this
            if isinstance(generated, exp.ComputedColumnConstraint)
            else generated.expression
        )
        if isinstance(formula, exp.Expr):
            scope = context.scope.inner()
            scope.add(column.table.parts, column.table.as_relation())
            value = context.queries.expressions.value(formula, scope)
            own = replace(context)  # its uses are not the whole statement's
            own.record("generated column", column.table, [(column, value)], Relation())


def _comment_in(nodes: list[exp.Expr]) -> str:
    for node in nodes:
        if isinstance(node, exp.SchemaCommentProperty | exp.CommentColumnConstraint):
            return node.name
        if type(node) is exp.Property and node.name.lower() == "description":
            return node.text("value")
    return ""


def _models(statement: exp.Create) -> list[exp.Table]:
    """The tables whose columns it takes over."""
    clauses = statement.find_all(exp.LikeProperty, exp.InheritsProperty, exp.PartitionedOfProperty)
    return [table for clause in clauses for table in clause.find_all(exp.Table)]
