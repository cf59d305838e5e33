"""Replays the statements that create tables and views, and bare queries."""

from dataclasses import replace
from functools import cache

from sqlglot import exp

from catalog.gaps import Cause
from catalog.vocabulary import LATE_BOUND, ConstraintKind
from lineage.formats.sql.context import NotFollowedError, StatementContext
from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName
from lineage.formats.sql.model import Column, Relation, Table, Value
from lineage.formats.sql.objects.clauses import link_created
from lineage.formats.sql.objects.lookup import complete_stored_synonyms
from lineage.formats.sql.parsing.parser import SQLGLOT_FAILURES
from lineage.formats.sql.precedence import may_replace
from lineage.formats.sql.routines.contents import joined
from lineage.formats.sql.routines.syntax.stream import UnreadableError
from lineage.formats.sql.schema.alterations.elements import elements_of
from lineage.formats.sql.schema.behaviour import behaviour_of
from lineage.formats.sql.schema.columns import add_constraint, define_column
from lineage.formats.sql.schema.constraints import OF_A_COLUMN

_DIALECTS_WITH_LASTING_TEMPORARY_TABLES = ("oracle", "db2")


def create(context: StatementContext, statement: exp.Create) -> None:
    if statement.kind in ("SCHEMA", "DATABASE", "INDEX", "SEQUENCE"):
        return
    if statement.kind not in ("TABLE", "VIEW"):
        raise NotFollowedError(f"CREATE {statement.kind} is not understood.")
    clause = statement.args.get("properties")
    options = clause.expressions if clause else []
    option_types = {type(option) for option in options}
    is_materialized = exp.MaterializedProperty in option_types
    type_name = "Materialized View" if is_materialized else statement.kind.title()

    definitions = _column_definitions(statement, options)
    names = [context.rules.name_of(definition) for definition in definitions]
    rows = _initial_rows(context, statement, type_name, names)
    templates = [context.table_at(node) for node in _template_tables(statement)]
    inherited = [column.name for template in templates for column in template.columns]
    table = define_table(
        context,
        context.table_name(statement.this),
        type_name,
        rows,
        [*inherited, *names],
        is_temporary=exp.TemporaryProperty in option_types and not _is_global_temporary(context),
        if_not_exists=bool(statement.args.get("exists")),
    )
    table.comment = _comment_in(options) or table.comment
    for template in templates:
        table.is_closed &= template.is_closed
        for original in template.columns:
            table.column(original.name).data_type = original.data_type
        _take_over_from(context, template, table)
    for name, definition in zip(names, definitions, strict=True):
        if isinstance(definition, exp.ColumnDef):
            _describe_column(context, table.column(name), definition)
    if statement.kind == "TABLE":
        _add_elements(context, table)
    elif table.is_temporary:
        _watch_inputs(context, statement, table, names)
    link_created(context, table)


def _watch_inputs(
    context: StatementContext, statement: exp.Create, view: Table, names: list[Name]
) -> None:
    """Have a temporary view's query read again whenever a temporary table in it changes."""
    keys = {name[-1].key for name in context.table_names}
    inputs = frozenset(keys & context.temporary_tables.keys()) - {view.parts[-1].key}
    tree = statement.copy() if inputs else None

    def read_again() -> None:
        part = context.part()
        if rows := tree and _initial_rows(part, tree, "View", names):
            part.add_temporary_table(view.parts, rows)

    context.locals.temporary_views.add(view.parts[-1].key, inputs, read_again)


def _is_global_temporary(context: StatementContext) -> bool:
    """Whether only the rows of a new temporary table are temporary, and the table stays."""
    is_global = " GLOBAL TEMPORARY " in context.statement.span.opening
    return is_global and context.rules.name in _DIALECTS_WITH_LASTING_TEMPORARY_TABLES


def spelled_type(text: str, rules: DialectRules) -> str:
    """Spell a type that was kept as text as a column's definition would have it."""
    try:
        return _type_text(exp.DataType.build(text, dialect=rules.dialect, udt=True), rules)
    except SQLGLOT_FAILURES:
        return text


def _type_text(data_type: exp.Expr, rules: DialectRules) -> str:
    """Spell a type. Most are a bare word, which sqlglot need write only once."""
    arguments = {name for name, value in data_type.args.items() if value is not None}
    is_bare = arguments <= {"this", "nested"} and not data_type.args.get("nested")
    if type(data_type) is exp.DataType and is_bare and isinstance(data_type.this, exp.DType):
        return _bare_type_text(data_type.this, rules.grammar)
    return data_type.sql(rules.dialect)


@cache
def _bare_type_text(kind: exp.DType, grammar: str) -> str:
    return exp.DataType(this=kind, nested=False).sql(grammar)


def _describe_column(context: StatementContext, column: Column, definition: exp.ColumnDef) -> None:
    if data_type := definition.args.get("kind"):
        column.data_type = _type_text(data_type, context.rules)
    column.comment = _comment_in(list(definition.walk())) or column.comment


def _add_elements(context: StatementContext, table: Table) -> None:
    """Give a new table the constraints and formulas that its CREATE states."""
    try:
        elements = elements_of(context.statement.span, context.rules)
    except UnreadableError as error:
        context.add_gap(Cause.NOT_UNDERSTOOD, f"This table's constraints are not read. {error}")
        return
    table.dialect = context.rules.title
    for definition in elements.columns:
        if column := table.find(definition.name):
            define_column(context, column, replace(definition, data_type="", comment=""))
    for constraint in elements.constraints:
        add_constraint(context, table, constraint)


def _take_over_from(context: StatementContext, template: Table, table: Table) -> None:
    """Copy the constraints that LIKE or INHERITS brings along."""
    if table.is_temporary:  # it is made anew each time, and is filled and read by position
        fresh = replace(context)
        fresh.uses.tables[template] = None
        fresh.uses.by_position.add(template)
        fresh.record_flow("create", None, [], Relation())
        return
    words = context.statement.span.words()
    if "LIKE" in words and not template.is_temporary:  # no data flows, but a rerun shows a change
        fresh = replace(context)
        fresh.uses.tables[template] = None
        fresh.uses.in_whole_rows.update(template.columns)
        fresh.record_flow("create", None, [], Relation(filters=frozenset(template.columns)))
    takes_all = "LIKE" not in words or "INCLUDING" in words or context.rules.name != "postgres"
    kinds = OF_A_COLUMN if takes_all else (ConstraintKind.NOT_NULL, ConstraintKind.TYPE)
    for constraint in template.constraints:
        if constraint.kind in kinds and not constraint.is_type_of_table:
            add_constraint(context, table, replace(constraint, name="", stored_label=""))


def _column_definitions(statement: exp.Create, options: list[exp.Expr]) -> list[exp.Expr]:
    """List a CREATE's columns, with those that PARTITIONED BY adds. Some are only names."""
    listed = statement.this.expressions if isinstance(statement.this, exp.Schema) else []
    definitions = [node for node in listed if isinstance(node, exp.ColumnDef | exp.Identifier)]
    for option in options:
        if isinstance(option, exp.PartitionedByProperty):
            keys = option.this.expressions
            definitions += [node for node in keys if isinstance(node, exp.ColumnDef)]
    return list(definitions)


def _initial_rows(
    context: StatementContext, statement: exp.Create, type_name: str, names: list[Name]
) -> Relation | None:
    """Analyse the query of CREATE … AS, or the table of CREATE … CLONE, if there is one."""
    clone = statement.args.get("clone")
    query = statement.expression or (clone and clone.this)
    if not query:
        return None
    rows = context.queries.result(query, context.queries.scope_of(statement, context.scope))
    if rows.open_tables and names:
        context.uses.is_complete = False
    matches_by_name = context.rules.name == "mysql" and type_name == "Table"
    return rows if matches_by_name else context.scope.renamed(rows, names)


def _template_tables(statement: exp.Create) -> list[exp.Table]:
    """List the tables whose columns a new one takes over, by LIKE, INHERITS or PARTITION OF."""
    kinds = (exp.LikeProperty, exp.InheritsProperty, exp.PartitionedOfProperty)
    parts = (part for part in statement.iter_expressions() if part is not statement.expression)
    clauses = (clause for part in parts for clause in part.find_all(*kinds))
    return [table for clause in clauses for table in clause.find_all(exp.Table)]


def define_table(
    context: StatementContext,
    parts: QualifiedName,
    type_name: str,
    rows: Relation | None,
    names: list[Name],
    *,
    is_temporary: bool = False,
    if_not_exists: bool = False,
) -> Table:
    """Create or replace a table. It has the named columns and those of `rows`, which fill it."""
    if is_temporary or parts[-1].text.startswith("#"):
        context.locals.temporary_views.forget(parts[-1].key)
        context.warehouse.note_temporary(parts)
        held = rows or Relation(tuple(map(Value, names)))
        table = context.add_temporary_table(
            parts, _with_earlier_rows(context, parts, held) if if_not_exists else held
        )
        context.record_flow("create", None, [], rows or Relation())
        return table
    context.count_columns(max(len(names), len(rows.columns) if rows else 0))
    table = context.warehouse.define(parts, context.statement.search_path)
    exists = table.is_declared and not table.is_dropped
    keeps_columns = exists and (if_not_exists or not may_replace(context.script, table.maker))
    if table.is_view and table.is_declared and not keeps_columns:  # its former query is over
        context.flows[:] = [
            flow for flow in context.flows if flow.target is not table or flow.kind != "view"
        ]
    if not keeps_columns:
        table.constraints = []
        table.dialect = ""
    table.maker = context.script
    table.type = type_name
    table.properties.pop(LATE_BOUND, None)
    if type_name == "View" and behaviour_of(context.rules.name).views_bind_late:
        table.properties[LATE_BOUND] = ["yes"]
    table.is_declared = True
    table.is_dropped = False
    kind = "view" if table.is_view else "create"
    _fill_table(context, table, kind, rows, names, keeps_columns=keeps_columns)
    complete_stored_synonyms(context, table)
    return table


def _with_earlier_rows(context: StatementContext, parts: QualifiedName, rows: Relation) -> Relation:
    """Add what a temporary table holds if it exists already, as a caller may have made it."""
    existing = context.temporary_tables.get(parts[-1].key)
    if existing:
        return joined(existing.as_relation(), rows)
    if "COMMIT" not in context.statement.span.words():
        context.locals.wants_temporary_table(parts[-1])
    return rows


def _fill_table(
    context: StatementContext,
    table: Table,
    kind: str,
    rows: Relation | None,
    names: list[Name],
    *,
    keeps_columns: bool,
) -> None:
    """Declare a table's columns, and record the flow from `rows` into them."""
    values = rows.columns if rows else ()
    columns = [table.column(name) for name in names]
    columns += [table.column(value.name) for value in values]
    if not keeps_columns:
        _replace_columns(table, columns, rows.open_tables if rows else ())
    for column in columns:
        column.is_declared = True
    if rows is not None:
        assignments = [(table.column(value.name), value) for value in values]
        context.record_flow(kind, table, assignments, rows)


def _replace_columns(table: Table, columns: list[Column], open_tables: tuple[Table, ...]) -> None:
    """Put these columns first. Drop the others, unless `*` over an open table may supply them."""
    table.copied_tables = tuple(other for other in open_tables if other is not table)
    table.is_closed = bool(columns) and not open_tables
    if table.is_closed:
        for column in set(table.columns).difference(columns):
            column.is_dropped = True
    reordered = [*columns, *table.columns_by_key.values()]
    table.columns_by_key = {column.name.key: column for column in reordered}


def select(context: StatementContext, query: exp.Expr) -> None:
    """Replay a bare query. It may create a table by INTO, or fill its script's result."""
    rows = context.queries.result(query, context.scope)
    clauses = (node.args.get("into") for node in query.find_all(exp.Select))
    into = next(filter(None, clauses), None)
    if into and isinstance(into.this, exp.Table):
        name = context.table_name(into.this)
        is_temporary = bool(into.args.get("temporary"))
        define_table(context, name, "Table", rows, [], is_temporary=is_temporary)
    elif result := context.script.result:
        _fill_table(context, result, "model", rows, [], keeps_columns=result.is_closed)
    else:
        context.record_select(rows)


def comment(context: StatementContext, statement: exp.Comment) -> None:
    if not isinstance(statement.this, exp.Table | exp.Column):
        raise NotFollowedError("What this comment is on is not understood.")
    parts = context.rules.parts_of(statement.this)
    text = statement.expression.name
    if isinstance(statement.this, exp.Column) and len(parts) > 1:
        context.table(parts[:-1]).column(parts[-1]).comment = text
    else:
        context.table(parts).comment = text


def _comment_in(nodes: list[exp.Expr]) -> str:
    for node in nodes:
        if isinstance(node, exp.SchemaCommentProperty | exp.CommentColumnConstraint):
            return node.name
        if type(node) is exp.Property and node.name.lower() == "description":
            return node.text("value")
    return ""
