"""Statements that put rows into a table, change them or take them out."""

from dataclasses import replace

from sqlglot import exp

from catalog.errors import quoted
from lineage.formats.sql.context import Context, NotFollowedError
from lineage.formats.sql.dialects import Name
from lineage.formats.sql.model import Column, Relation, Table, Value, united
from lineage.formats.sql.scope import Scope

Written = list[tuple[Column, Value]]


def insert(context: Context, statement: exp.Insert, outer: Scope | None = None) -> None:
    scope = context.queries.scope_of(statement, outer or context.scope)
    query = statement.expression or statement.args.get("source")
    rows = context.queries.result(query, scope) if query else Relation()
    if isinstance(statement.this, exp.Directory):
        context.record("select", None, [], rows)
        return
    target = context.table(context.parts(statement.this))
    node = statement.this.this if isinstance(statement.this, exp.Schema) else statement.this
    names = [context.rules.name_of(name) for name in statement.this.expressions]
    names = names or context.queries.sources.column_names(node)
    if statement.args.get("by_name"):
        names = [value.name for value in rows.columns]
    fixed = [
        context.rules.name_of(pair.this)
        for partition in filter(None, (node.args.get("partition"), statement.args.get("partition")))
        for pair in partition.find_all(exp.EQ)
    ]
    written = _filled(context, target, names, rows, fixed)
    if conflict := statement.args.get("conflict"):
        inner = scope.inner()
        inner.add(target.parts, target.as_relation())
        proposed = tuple(value.called(column.name) for column, value in written)
        for alias in filter(None, ["excluded", node.alias, query and query.alias]):
            own = (
                target.as_relation()
                if alias == node.alias
                else Relation(proposed, any_other=Value())
            )
            inner.add((context.rules.spelled(alias),), own)
        for key in conflict.args.get("conflict_keys") or []:
            named = key.find(exp.Identifier)
            written += _columns(context, target, [context.rules.name_of(named)] if named else [])
        written += _assigned(context, target, conflict.expressions, inner)
    context.record("insert", target, written, rows)


def insert_many(context: Context, statement: exp.MultitableInserts) -> None:
    """Oracle's and Snowflake's INSERT ALL, and Hive's FROM … INSERT … INSERT."""
    scope = context.scope.inner()
    source = statement.args["source"]
    if isinstance(source, exp.Table | exp.Subquery):
        context.queries.sources.add(source, scope)
    else:
        scope.add((), context.queries.result(source, scope))
    for branch in statement.expressions:
        one = branch.this if isinstance(branch, exp.ConditionalInsert) else branch
        rows = scope.as_relation()
        if one.expression:
            own = context.queries.result(one.expression, scope)
            rows = replace(own, filters=own.filters | rows.filters)
        if branch is not one and branch.expression:
            chooser = context.queries.expressions.value(branch.expression, scope)
            rows = replace(rows, filters=rows.filters | chooser.origins)
        target = context.table(context.parts(one.this))
        names = [context.rules.name_of(name) for name in one.this.expressions]
        context.record("insert", target, _filled(context, target, names, rows), rows)


def copy(context: Context, statement: exp.Copy) -> None:
    if isinstance(statement.this, exp.Query):
        context.record("select", None, [], context.queries.result(statement.this, context.scope))
        return
    table = context.table(context.parts(statement.this))
    named = _columns(context, table, list(map(context.rules.name_of, statement.this.expressions)))
    if statement.args.get("kind"):
        context.record("copy", table, named, Relation())
    else:
        context.uses.tables[table] = None
        context.uses.named.update(column for column, _ in named)
        context.record("select", None, [], Relation())


def update(context: Context, statement: exp.Update) -> None:
    target, scope = _target_and_sources(context, statement, [])
    written = _assigned(context, target, statement.expressions, scope)
    for table in dict.fromkeys(column.table for column, _ in written):
        own = [(c, value.decided_by(scope.filters)) for c, value in written if c.table is table]
        context.record("update", table, own, Relation())


def delete(context: Context, statement: exp.Delete) -> None:
    target, scope = _target_and_sources(context, statement, statement.args.get("using") or [])
    context.record("delete", target, [], Relation(filters=frozenset(scope.filters)))


def merge(context: Context, statement: exp.Merge) -> None:
    target, scope = _target_and_sources(context, statement, [statement.args["using"]])
    incoming, written = scope.sources[-1].relation, []
    value_of = context.queries.expressions.value
    for when in statement.args["whens"].expressions:
        action = when.args["then"]
        for condition in filter(None, (when.args.get("condition"), action.args.get("where"))):
            scope.filters |= value_of(condition, scope).origins
        if not isinstance(action, exp.Insert | exp.Update):
            continue
        said = (
            action.args.get("expressions") if isinstance(action, exp.Update) else action.expression
        )
        if (
            isinstance(action, exp.Update)
            and isinstance(said, list)
            and said
            and not said[0].is_star
        ):
            written += _assigned(context, target, said, scope)
        elif isinstance(said, exp.Tuple):
            only_incoming = replace(scope, sources=scope.sources[1:])
            row = Relation(tuple(value_of(item, only_incoming) for item in said.expressions))
            names = [
                context.rules.name_of(name)
                for name in (action.this.expressions if action.this else [])
            ]
            written += _filled(context, target, names, row)
        else:  # UPDATE SET *, INSERT * or INSERT ROW
            context.uses.starred |= united(incoming.columns).unnamed
            context.uses.is_whole &= not incoming.open
            shared = [v for v in incoming.columns if target.find(v.name) or not target.is_closed]
            written += [(target.column(value.name), value) for value in shared]
    context.record("merge", target, written, Relation(filters=frozenset(scope.filters)))


def _target_and_sources(
    context: Context, statement: exp.Expr, others: list[exp.Expr]
) -> tuple[Table, Scope]:
    scope, sources = context.queries.scope_of(statement, context.scope), context.queries.sources
    node = (statement.args.get("tables") or [statement.this])[0]
    parts = context.parts(node)
    if scope.common_table(parts[0]) is not None and len(parts) == 1:
        raise NotFollowedError("Writing through a common table expression is not followed.")
    listed = [statement.args.get("from_"), statement.this if statement.this is not node else None]
    tables = (table for clause in filter(None, listed) for table in clause.find_all(exp.Table))
    # In T-SQL and MySQL the target may be one of the tables in FROM, by alias or by name.
    is_possible = context.rules.name in ("tsql", "mysql") and not node.alias
    again = next(
        (
            t
            for t in tables
            if is_possible and node.name.lower() in (t.alias.lower(), t.name.lower())
        ),
        None,
    )
    target = context.table(context.parts(again or node))
    for source in [
        *([statement.this] if statement.this and (not again or statement.this is not node) else []),
        *others,
    ]:
        sources.add(source, scope)
    sources.add_all(statement, scope)
    for condition in filter(None, map(statement.args.get, ("on", "where", "order"))):
        scope.filters |= context.queries.expressions.value(condition, scope).origins
    return target, scope


def _assigned(
    context: Context, target: Table, assignments: list[exp.Expr], scope: Scope
) -> Written:
    written: Written = []
    for assignment in assignments:
        left, right = assignment.this, assignment.expression
        if not isinstance(assignment, exp.EQ):
            raise NotFollowedError("An assignment in this statement is not understood.")
        named = [c for item in left.expressions or [left] if (c := item.find(exp.Column))]
        named = named if isinstance(left, exp.Tuple) else list(left.find_all(exp.Column))[:1]
        if isinstance(right, exp.Query):
            rows = context.queries.result(right, scope)
            values = [value.decided_by(rows.filters) for value in rows.columns]
        else:
            items = right.expressions if len(named) > 1 else [right]
            values = [context.queries.expressions.value(item, scope) for item in items]
        for column, value in zip(named, values, strict=False):
            table = _table_of(context, column, scope) or target
            written += [
                (c, value) for c, _ in _columns(context, table, [context.rules.name_of(column)])
            ]
    return written


def _table_of(context: Context, column: exp.Column, scope: Scope) -> Table | None:
    """MySQL sets columns of any table that the statement joins."""
    if context.rules.name != "mysql" or not column.table:
        return None
    *table, name = context.rules.parts_of(column)
    value = (scope.source(tuple(table)) or Relation()).find(name)
    return next(iter(value.direct)).table if value and len(value.direct) == 1 else None


def _columns(context: Context, table: Table, names: list[Name]) -> Written:
    for name in names:
        if table.is_closed and table.contents is None and not table.find(name):
            context.uses.doubt(f"{quoted(str(table))} has no column {quoted(name.text)}.")
    return [(table.column(name), Value()) for name in names]


def _filled(
    context: Context,
    target: Table,
    names: list[Name],
    rows: Relation,
    fixed: list[Name] | None = None,
) -> Written:
    """`fixed` are partition columns that the statement gives a constant."""
    constants = _columns(context, target, fixed or [])
    if rows.open or not (names or target.is_closed):
        context.uses.is_whole = False  # positions are unknown, so equal names are the best guess
        wanted = [name.key for name in names]
        values = [
            v
            for v in rows.columns
            if v.name.key in wanted
            or target.find(v.name)
            or (v.direct and not (names or target.is_closed))
        ]
        return (
            constants
            + _columns(context, target, names)
            + [(target.column(v.name), v) for v in values]
        )
    columns = [column for column, _ in _columns(context, target, names)]
    if not names:
        columns = [column for column in target.columns if column not in dict(constants)]
        if len(rows.columns) < len(columns):
            columns = [column for column in columns if not column.is_generated]
    elif len(rows.columns) > len(columns):  # dynamic partitions come last
        columns += target.columns[len(columns) - len(rows.columns) :] * (
            context.rules.name in ("spark", "hive", "databricks")
        )
    if len(rows.columns) > len(columns):
        context.uses.doubt(
            f"This gives {len(rows.columns)} values for {len(columns)} columns "
            f"of {quoted(str(target))}."
        )
    return constants + list(zip(columns, rows.columns, strict=False))
