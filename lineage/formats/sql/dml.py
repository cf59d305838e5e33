"""Replays the statements that put rows into a table, change them or take them out."""

from dataclasses import replace

from sqlglot import exp

from catalog.errors import quoted
from lineage.formats.sql.context import NotFollowedError, StatementContext
from lineage.formats.sql.dialects import Name
from lineage.formats.sql.from_clause import column_aliases
from lineage.formats.sql.model import Assignments, Column, Relation, Table, Value, merge_values
from lineage.formats.sql.scope import Scope

_DIALECTS_WITH_DYNAMIC_PARTITIONS = ("spark", "hive", "databricks")


def insert(context: StatementContext, statement: exp.Insert) -> None:
    scope = context.queries.scope_of(statement, context.scope)
    query = statement.expression or statement.args.get("source")
    rows = context.queries.result(query, scope) if query else Relation()
    if isinstance(statement.this, exp.Directory):
        context.record_select(rows)
        return
    target = context.table_at(statement.this)
    node = statement.this.this if isinstance(statement.this, exp.Schema) else statement.this
    names = context.column_names(statement.this) or column_aliases(node, context.rules)
    if statement.args.get("by_name"):
        names = [value.name for value in rows.columns]
    else:
        context.uses.use_positions(rows)

    partitions = filter(None, (node.args.get("partition"), statement.args.get("partition")))
    static_partitions = [
        context.rules.name_of(pair.this)
        for partition in partitions
        for pair in partition.find_all(exp.EQ)
    ]
    assignments = _insert_assignments(context, target, names, rows, static_partitions)
    if conflict := statement.args.get("conflict"):
        inner = scope.inner()
        inner.add(target.parts, target.as_relation())
        proposed = tuple(value.with_name(column.name) for column, value in assignments)
        for alias in filter(None, ["excluded", node.alias, query and query.alias]):
            is_target = alias == node.alias
            row = target.as_relation() if is_target else Relation(proposed, unlisted=Value())
            inner.add((context.rules.sql_name(alias),), row)
        assignments += _conflict_assignments(context, target, conflict, inner)
    fills_by_position = bool(query) and not names
    context.record_flow("insert", target, assignments, rows, fills_by_position=fills_by_position)


def _conflict_assignments(
    context: StatementContext, target: Table, conflict: exp.Expr, scope: Scope
) -> Assignments:
    """List the columns that ON CONFLICT or ON DUPLICATE KEY names, as keys or to update them."""
    identifiers = (key.find(exp.Identifier) for key in conflict.args.get("conflict_keys") or [])
    keys = [context.rules.name_of(identifier) for identifier in identifiers if identifier]
    assignments = _without_origins(context, target, keys)
    return assignments + _set_assignments(context, target, conflict.expressions, scope)


def multitable_insert(context: StatementContext, statement: exp.MultitableInserts) -> None:
    """Replay Oracle's and Snowflake's INSERT ALL, or Hive's FROM … INSERT … INSERT."""
    scope = context.scope.inner()
    query = statement.args["source"]
    if isinstance(query, exp.Table | exp.Subquery):
        context.queries.from_clause.add(query, scope)
    else:
        scope.add((), context.queries.result(query, scope))
    for branch in statement.expressions:
        into = branch.this if isinstance(branch, exp.ConditionalInsert) else branch
        rows = scope.as_relation()
        if into.expression:
            selected = context.queries.result(into.expression, scope)
            rows = replace(selected, filters=selected.filters | rows.filters)
        if isinstance(branch, exp.ConditionalInsert) and branch.expression:
            condition = context.value(branch.expression, scope)
            rows = replace(rows, filters=rows.filters | condition.origins)
        target = context.table_at(into.this)
        names = context.column_names(into.this)
        context.uses.use_positions(rows)
        assignments = _insert_assignments(context, target, names, rows)
        context.record_flow("insert", target, assignments, rows, fills_by_position=not names)


def copy(context: StatementContext, statement: exp.Copy) -> None:
    """Replay a COPY, which either loads a table from a file or unloads rows into one."""
    if isinstance(statement.this, exp.Query):
        context.record_select(context.queries.result(statement.this, context.scope))
        return
    table = context.table_at(statement.this)
    names = context.column_names(statement.this)
    is_load = statement.args.get("kind")
    if is_load:
        assignments = _without_origins(context, table, names)
        context.record_flow("copy", table, assignments, Relation(), fills_by_position=not names)
    else:
        context.uses.tables[table] = None
        context.uses.named.update(_target_columns(context, table, names))
        context.record_select(Relation())


def update(context: StatementContext, statement: exp.Update) -> None:
    target, scope = _target_and_scope(context, statement, [])
    by_table: dict[Table, Assignments] = {}
    for column, value in _set_assignments(context, target, statement.expressions, scope):
        by_table.setdefault(column.table, []).append((column, value.with_indirect(scope.filters)))
    for table, assignments in by_table.items():
        context.record_flow("update", table, assignments, Relation())


def delete(context: StatementContext, statement: exp.Delete) -> None:
    target, scope = _target_and_scope(context, statement, statement.args.get("using") or [])
    context.record_flow("delete", target, [], Relation(filters=frozenset(scope.filters)))


def merge(context: StatementContext, statement: exp.Merge) -> None:
    target, scope = _target_and_scope(context, statement, [statement.args["using"]])
    assignments: Assignments = []
    fills_by_position = False
    for when in statement.args["whens"].expressions:
        action = when.args["then"]
        for condition in filter(None, (when.args.get("condition"), action.args.get("where"))):
            scope.filters |= context.value(condition, scope).origins
        if isinstance(action, exp.Insert | exp.Update):
            assignments += _merge_assignments(context, target, action, scope)
        if isinstance(action, exp.Insert) and not (action.this and action.this.expressions):
            fills_by_position = True
    rows = Relation(filters=frozenset(scope.filters))
    context.record_flow("merge", target, assignments, rows, fills_by_position=fills_by_position)


def _merge_assignments(
    context: StatementContext, target: Table, action: exp.Insert | exp.Update, scope: Scope
) -> Assignments:
    """List what one WHEN clause of a MERGE writes."""
    is_update = isinstance(action, exp.Update)
    items = action.args.get("expressions") if is_update else action.expression
    if is_update and isinstance(items, list) and items and not items[0].is_star:
        return _set_assignments(context, target, items, scope)
    if isinstance(items, exp.Tuple):
        without_target = replace(scope, from_items=scope.from_items[1:])
        row = Relation(tuple(context.value(item, without_target) for item in items.expressions))
        names = context.column_names(action.this) if action.this else []
        return _insert_assignments(context, target, names, row)

    # UPDATE SET *, INSERT * or INSERT ROW
    incoming = scope.from_items[-1].relation
    context.uses.starred |= merge_values(incoming.columns).unnamed
    if incoming.open_tables:
        context.uses.is_complete = False
    shared = [
        value for value in incoming.columns if target.find(value.name) or not target.is_closed
    ]
    return [(target.column(value.name), value) for value in shared]


def _target_and_scope(
    context: StatementContext, statement: exp.Expr, using: list[exp.Expr]
) -> tuple[Table, Scope]:
    """Return the table that an UPDATE, DELETE or MERGE writes, and a scope of all that it reads."""
    scope = context.queries.scope_of(statement, context.scope)
    node = (statement.args.get("tables") or [statement.this])[0]
    parts = context.table_name(node)
    if len(parts) == 1 and scope.find_cte(parts[0]):
        raise NotFollowedError("Writing through a common table expression is not followed.")
    listed = _target_in_from_clause(context, statement, node)
    target = context.table_at(listed or node)

    from_clause = context.queries.from_clause
    only_refers_to_from = listed is not None and statement.this is node
    if statement.this and not only_refers_to_from:
        from_clause.add(statement.this, scope)
    for item in using:
        from_clause.add(item, scope)
    from_clause.add_all(statement, scope)
    for clause in ("on", "where", "order"):
        if condition := statement.args.get(clause):
            scope.filters |= context.value(condition, scope).origins
    return target, scope


def _target_in_from_clause(
    context: StatementContext, statement: exp.Expr, target: exp.Expr
) -> exp.Table | None:
    """Find the table in FROM that the target names, by alias or name, as T-SQL and MySQL allow."""
    if context.rules.name not in ("tsql", "mysql") or target.alias:
        return None
    clauses: list[exp.Expr | None] = [statement.args.get("from_")]
    if statement.this is not target:
        clauses.append(statement.this)
    for clause in filter(None, clauses):
        for table in clause.find_all(exp.Table):
            if target.name.lower() in (table.alias.lower(), table.name.lower()):
                return table
    return None


def _set_assignments(
    context: StatementContext, target: Table, items: list[exp.Expr], scope: Scope
) -> Assignments:
    """List what a SET clause writes. An item may set several columns, as in `(a, b) = (…)`."""
    assignments: Assignments = []
    for item in items:
        if not isinstance(item, exp.EQ):
            raise NotFollowedError("An assignment in this statement is not understood.")
        left_sides = item.this.expressions if isinstance(item.this, exp.Tuple) else [item.this]
        nodes = list(filter(None, (side.find(exp.Column) for side in left_sides)))
        right = item.expression
        if isinstance(right, exp.Query):
            rows = context.queries.result(right, scope)
            context.uses.use_positions(rows)
            values = [value.with_indirect(rows.filters) for value in rows.columns]
        else:
            right_sides = right.expressions if len(nodes) > 1 else [right]
            values = [context.value(side, scope) for side in right_sides]
        for node, value in zip(nodes, values, strict=False):
            table = _joined_table_of(context, node, scope) or target
            (column,) = _target_columns(context, table, [context.rules.name_of(node)])
            assignments.append((column, value))
    return assignments


def _joined_table_of(context: StatementContext, column: exp.Column, scope: Scope) -> Table | None:
    """Find the table of a qualified column in SET. MySQL can update any table that is joined."""
    if context.rules.name != "mysql" or not column.table:
        return None
    parts = context.rules.parts_of(column)
    relation = scope.find_relation(parts[:-1])
    value = relation.find(parts[-1]) if relation else None
    if value is None or len(value.direct) != 1:
        return None
    (origin,) = value.direct
    return origin.table


def _target_columns(context: StatementContext, table: Table, names: list[Name]) -> list[Column]:
    """Return the named columns. One that a closed table lacks is added, with a warning."""
    for name in names:
        if table.is_closed and not table.is_temporary and not table.find(name):
            context.uses.warn(f"{quoted(str(table))} has no column {quoted(name.text)}.")
    return [table.column(name) for name in names]


def _without_origins(context: StatementContext, table: Table, names: list[Name]) -> Assignments:
    """List the named columns as written with values that come from no column."""
    return [(column, Value()) for column in _target_columns(context, table, names)]


def _insert_assignments(
    context: StatementContext,
    target: Table,
    names: list[Name],
    rows: Relation,
    static_partitions: list[Name] | None = None,
) -> Assignments:
    """Pair an INSERT's values with the columns that it names, or else with all of its target's.

    `static_partitions` are the columns that a PARTITION clause gives a constant.
    """
    constants = _without_origins(context, target, static_partitions or [])
    if rows.open_tables or not (names or target.is_closed):
        context.uses.is_complete = False
        return constants + _pair_by_name(context, target, names, rows)

    count = len(rows.columns)
    if names:
        columns = _target_columns(context, target, names)
        if count > len(columns) and context.rules.name in _DIALECTS_WITH_DYNAMIC_PARTITIONS:
            columns += target.columns[len(columns) - count :]  # dynamic partitions come last
    else:
        constant_columns = {column for column, _ in constants}
        columns = [column for column in target.columns if column not in constant_columns]
        if count < len(columns):
            columns = [column for column in columns if not column.is_generated]
    if count > len(columns):
        context.uses.warn(
            f"This gives {count} values for {len(columns)} columns of {quoted(str(target))}."
        )
    return constants + list(zip(columns, rows.columns, strict=False))


def _pair_by_name(
    context: StatementContext, target: Table, names: list[Name], rows: Relation
) -> Assignments:
    """Pair values with columns of the same name: the best guess where positions are unknown."""
    keys = {name.key for name in names}
    takes_any_column = not (names or target.is_closed)
    values = [
        value
        for value in rows.columns
        if value.name.key in keys or target.find(value.name) or (value.direct and takes_any_column)
    ]
    named = _without_origins(context, target, names)
    return named + [(target.column(value.name), value) for value in values]
