"""What the replay of one statement can use, and where it records what it finds."""

from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from catalog.gaps import Cause
from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName
from lineage.formats.sql.gaps import gap_in
from lineage.formats.sql.model import (
    Assignments,
    Flow,
    Relation,
    Script,
    Table,
    Uses,
    Value,
    merge_values,
)
from lineage.formats.sql.parser import Statement
from lineage.formats.sql.queries import QueryAnalyser
from lineage.formats.sql.scope import Scope
from lineage.formats.sql.warehouse import Warehouse


class NotFollowedError(Exception):
    """The statement parses, but its lineage cannot be followed. The message is for the user."""


@dataclass
class StatementContext:
    warehouse: Warehouse
    script: Script
    statement: Statement
    table_names: list[QualifiedName]  # all that the statement names
    temporary_tables: dict[str, Table]  # shared by the statements of one script
    flows: list[Flow]  # shared by all statements

    @property
    def rules(self) -> DialectRules:
        return self.warehouse.rules

    @cached_property
    def uses(self) -> Uses:
        return Uses()

    @cached_property
    def scope(self) -> Scope:
        """The statement's outermost scope."""
        return Scope(self.uses, has_variables=self.statement.has_variables)

    @cached_property
    def queries(self) -> QueryAnalyser:
        return QueryAnalyser(self.rules, self.table)

    def value(self, expression: exp.Expr, scope: Scope) -> Value:
        return self.queries.expressions.value(expression, scope)

    def add_gap(self, cause: Cause, reason: str) -> None:
        """Record that this statement is not wholly followed. The gap concerns all that it names."""
        span = self.statement.span
        gap = gap_in(
            span.text_without_comments, cause, reason, file=self.script.name, line=span.line
        )
        self.script.gaps.append(gap)

    def column_names(self, node: exp.Expr) -> list[Name]:
        """Return the names that are listed after a table, as in `INSERT INTO t (a, b)`."""
        return [self.rules.name_of(column) for column in node.expressions]

    def table_name(self, node: exp.Expr) -> QualifiedName:
        """Return the name in a table's node, which may have a list of columns too."""
        table = node.this if isinstance(node, exp.Schema) else node
        parts = self.rules.parts_of(table) if isinstance(table, exp.Table) else ()
        if not parts:
            raise NotFollowedError("What this statement writes to is not a table.")
        return parts

    def find_table(self, parts: QualifiedName) -> Table | None:
        if len(parts) == 1 and parts[0].key in self.temporary_tables:
            return self.temporary_tables[parts[0].key]
        qualified = [name for name in self.table_names if len(name) > 1]
        return self.warehouse.find(parts, self.statement.search_path, qualified)

    def table(self, parts: QualifiedName) -> Table:
        """Return the table of that name. An unknown one is added, with no known columns."""
        if found := self.find_table(parts):
            return found
        if parts[-1].text.startswith("#"):
            self.uses.is_complete = False
            return self.add_temporary_table(parts, Relation(unlisted=Value()))
        return self.warehouse.mention(parts, self.statement.search_path)

    def table_at(self, node: exp.Expr) -> Table:
        return self.table(self.table_name(node))

    def add_temporary_table(self, parts: QualifiedName, rows: Relation) -> Table:
        table = Table(parts, temporary_rows=rows, is_closed=True)
        for value in rows.columns:
            table.column(value.name)
        self.temporary_tables[parts[-1].key] = table
        return table

    def record_flow(
        self,
        kind: str,
        target: Table | None,
        assignments: Assignments,
        rows: Relation,
        *,
        fills_by_position: bool = False,
    ) -> None:
        """Record what the statement writes. `rows` supplies the filters and the open tables.

        A temporary table is no target. It keeps what is written, for the statements that read it.
        """
        if target and target.temporary_rows is not None:
            target.temporary_rows = _with_rows_added(target.temporary_rows, assignments, rows)
            target = None
            assignments = []
        flow = Flow(
            script=self.script,
            kind=kind,
            uses=self.uses,
            target=target,
            assignments=assignments,
            filters=rows.filters,
            copied_tables=rows.open_tables,
            fills_by_position=fills_by_position and target is not None,
        )
        if kind == "select":
            flow.selected = merge_values(rows.columns)
        self.flows.append(flow)

    def record_select(self, rows: Relation) -> None:
        """Record that the statement reads these rows and writes them to no table."""
        self.record_flow("select", None, [], rows)


def _with_rows_added(existing: Relation, assignments: Assignments, rows: Relation) -> Relation:
    columns = {value.name.key: value for value in existing.columns}
    for column, value in assignments:
        before = columns.get(column.name.key, Value(column.name))
        columns[column.name.key] = merge_values([before, value])
    filters = existing.filters | rows.filters
    return replace(existing, columns=tuple(columns.values()), filters=filters)
