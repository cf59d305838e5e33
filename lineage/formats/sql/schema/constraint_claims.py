"""Puts tables' constraints into a batch, and makes relations of those that name other tables."""

from collections import defaultdict
from collections.abc import Callable

from catalog.vocabulary import CONSTRAINTS, DIALECT, NEEDED_BY, RELATION, EdgeKind
from catalog.vocabulary import ConstraintKind as Kind
from lineage.formats.resolver import EntityNode
from lineage.formats.sql.model import Column, Flow, Table
from lineage.formats.sql.schema.behaviour import Behaviour, behaviour_of
from lineage.formats.sql.schema.columns import primary_key_of
from lineage.formats.sql.schema.constraints import Constraint, fold
from lineage.formats.sql.warehouse import Warehouse
from lineage.formats.tree_batch import TreeBatchBuilder

_NEED_THEIR_COLUMNS = (Kind.PRIMARY_KEY, Kind.POLICY, Kind.PUBLICATION, Kind.LAYOUT)
# With one of its columns, such a rule would be lost for the others too.
_SPAN_COLUMNS = (Kind.UNIQUE, Kind.FOREIGN_KEY, Kind.CHECK)

NodeOf = Callable[[Table | Column], EntityNode]


def claim_constraints(warehouse: Warehouse, batch: TreeBatchBuilder, node_of: NodeOf) -> None:
    behaviour = behaviour_of(warehouse.rules.name)
    for table in warehouse.tables:
        if table.is_dropped:
            continue
        if table.is_declared and table.dialect:
            batch.describe(node_of(table), {DIALECT: table.dialect})
        own = [each for each in table.constraints if table.is_declared or not each.stored_label]
        if not own:
            continue
        batch.describe(node_of(table), {CONSTRAINTS: [each.encode() for each in own]})
        labels = defaultdict(list)
        for constraint in own:
            for column in needed_columns(table, constraint, behaviour):
                labels[column].append(constraint.label)
            _claim_relations(warehouse, table, constraint, batch, node_of)
        for column, values in labels.items():
            batch.describe(node_of(column), {NEEDED_BY: values})


def name_constrained_copies(flows: list[Flow]) -> None:
    """Count as named what `*` copies into a column that gets an index or another constraint."""
    for flow in flows:
        if flow.kind == "create" and flow.target and flow.target.constraints:
            constraints = flow.target.constraints
            for column, value in flow.assignments:
                if value.unnamed and any(each.involves(column) for each in constraints):
                    flow.uses.named |= value.unnamed


def needed_columns(table: Table, constraint: Constraint, behaviour: Behaviour) -> list[Column]:
    """List the table's own columns that cannot be dropped without harm to a constraint."""
    kind = constraint.kind
    if kind in (Kind.NOT_NULL, Kind.TYPE, Kind.GENERATED):
        return []  # a formula's flow tells what it needs
    if kind in _NEED_THEIR_COLUMNS or kind in behaviour.keep_from_dropping:
        return constraint.columns_in(table)
    if kind in _SPAN_COLUMNS:
        columns = constraint.columns_in(table)
        return columns if len(columns) > 1 else []
    return []


def referenced_by(warehouse: Warehouse, constraint: Constraint) -> list[Table | Column]:
    """List the tables that a foreign key or a policy names, and their columns that it needs."""
    if constraint.referenced or not constraint.references:
        return constraint.referenced
    path = constraint.search_path
    if constraint.kind == Kind.FOREIGN_KEY:
        (name,) = constraint.references
        table = warehouse.find(name, path) or warehouse.mention(name, path)
        lookup = table.find if table.is_closed else table.column
        columns = filter(None, map(lookup, constraint.referenced_names))
        return [table, *(columns if constraint.referenced_names else primary_key_of(table))]
    tables = list(filter(None, (warehouse.find(name, path) for name in constraint.references)))
    named = [column for table in tables for column in table.columns if constraint.involves(column)]
    return [*tables, *named]


def _claim_relations(
    warehouse: Warehouse,
    table: Table,
    constraint: Constraint,
    batch: TreeBatchBuilder,
    node_of: NodeOf,
) -> None:
    """Relate table to table, and each column of a foreign key to the one that it refers to."""
    referenced = referenced_by(warehouse, constraint)
    if not referenced:
        return
    by_name = {fold(column.name): column for column in table.columns}
    own_columns = (by_name.get(name) for name in constraint.columns)
    properties = {RELATION: constraint.kind.capitalize(), NEEDED_BY: constraint.label}
    for end in referenced:
        start = (next(own_columns, None) if isinstance(end, Column) else None) or table
        end_table = end.table if isinstance(end, Column) else end
        if start is not end and not (end.is_dropped or end_table.is_dropped):
            batch.edge(node_of(start), node_of(end), EdgeKind.RELATION, properties)
