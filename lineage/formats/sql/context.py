"""What the replay of one statement can use, and where it records what it finds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp
from sqlglot.errors import SqlglotError

from catalog import limits
from catalog.gaps import Cause, Gap
from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName
from lineage.formats.sql.gaps import gap_in
from lineage.formats.sql.model import (
    Assignments,
    Expression,
    Flow,
    Relation,
    Script,
    Table,
    Uses,
    Value,
    exceeded_edge_limit,
    merge_values,
)
from lineage.formats.sql.objects import databases, lookup, mirrors, struct_columns
from lineage.formats.sql.parsing.parser import Statement
from lineage.formats.sql.query.locals import Locals
from lineage.formats.sql.query.queries import QueryAnalyser
from lineage.formats.sql.query.scope import Scope
from lineage.formats.sql.query.strings import MARK, without_marks
from lineage.formats.sql.warehouse import Warehouse, suffixes_match
from lineage.formats.sql_trees.budget import take_columns

TEMPORARY_SIGNS = ("#", "@")  # of a temporary table and a table variable in T-SQL
_TEMPORARY_SCHEMAS = ("pg_temp", "session", "_session", "temp", "global_temp")
_DIALECTS_WITH_TEMPORARY_TABLES_IN_SCHEMAS = ("snowflake", "mysql", "hive")
_LONGEST_EXPRESSION = 2_000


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
    # Replays a write within another statement, and returns the rows that it gives.
    write: Callable[["StatementContext", exp.Expr], Relation]
    locals: Locals = field(default_factory=Locals)

    @property
    def rules(self) -> DialectRules:
        return self.warehouse.rules

    @cached_property
    def uses(self) -> Uses:
        return Uses()

    @cached_property
    def scope(self) -> Scope:
        """The statement's outermost scope."""
        return Scope(self.uses, locals=self.locals)

    @cached_property
    def queries(self) -> QueryAnalyser:
        return QueryAnalyser(self.rules, self.table, self._nested_write)

    def part(self, outer: Scope | None = None) -> "StatementContext":
        """Make the context of a part of the statement that has flows, and so uses, of its own."""
        part = replace(self)
        part.scope.outer = outer
        return part

    def _nested_write(self, statement: exp.Expr, outer: Scope) -> Relation:
        part = self.part(outer)
        rows = self.write(part, statement)
        self.uses.include(part.uses)
        self.uses.carry(rows)
        return rows

    def value(self, expression: exp.Expr, scope: Scope) -> Value:
        return self.queries.expressions.value(expression, scope)

    def add_gap(self, cause: Cause, reason: str) -> None:
        """Record that this statement is not wholly followed. The gap concerns all that it names."""
        span = self.statement.span
        text = without_marks(span.text_without_comments)
        gap = gap_in(text, cause, reason, file=self.script.name, line=span.line)
        self.keep_gap(gap, is_problem=False)

    def keep_gap(self, gap: Gap, *, is_problem: bool) -> None:
        """Put a gap on the script or routine. A problem is also listed by the import."""
        self.script.gaps.append(gap)
        if is_problem:
            self.script.warnings.append((gap.line or 1, gap.reason))

    def column_names(self, node: exp.Expr) -> list[Name]:
        """Return the names that are listed after a table, as in `INSERT INTO t (a, b)`."""
        return [self.rules.name_of(column) for column in node.expressions]

    def table_name(self, node: exp.Expr) -> QualifiedName:
        """Return the name in a table's node, which may have a list of columns too."""
        table = node.this if isinstance(node, exp.Schema) else node
        parts = self.rules.parts_of(table) if isinstance(table, exp.Table) else ()
        is_call = isinstance(table.this, exp.Func) or any(
            each.is_string for each in node.expressions
        )
        if not parts or (is_call and self.rules.name == "tsql"):
            raise NotFollowedError("What this statement writes to is not a table.")
        return parts

    def find_table(self, parts: QualifiedName) -> Table | None:
        if parts[-1].key in self.temporary_tables and self._may_be_temporary(parts):
            return self.temporary_tables[parts[-1].key]
        qualified = [name for name in self.table_names if len(name) > 1]
        found = self.warehouse.find(parts, self.statement.search_path, qualified)
        if found is None and len(parts) == 1 and self.locals.takes_callers_search_path:
            return self.warehouse.find(parts, (), qualified)
        return found

    def _may_be_temporary(self, parts: QualifiedName) -> bool:
        """Whether a name means the temporary table that it ends with, if there is one."""
        if len(parts) == 1 or parts[-2].text.lower() in _TEMPORARY_SCHEMAS:
            return True
        if self.rules.name not in _DIALECTS_WITH_TEMPORARY_TABLES_IN_SCHEMAS:
            return parts[-1].text.startswith(TEMPORARY_SIGNS)
        if parts[-2].key in self.warehouse.temporary_schemas.get(parts[-1].key, ()):
            return True
        own = self.warehouse.full_names(parts[-1:], self.statement.search_path)[0]
        return len(own) > 1 and suffixes_match(own, parts)

    def table(self, parts: QualifiedName) -> Table:
        """Return the table of that name. An unknown one is added, with no known columns."""
        if special := lookup.special_table(self, parts):
            return special
        found = self.find_table(parts)
        if meant := found and databases.table_meant(self, parts, found):
            return lookup.up_to_date(self, meant)
        is_foreign = self._may_be_temporary(parts) and self.locals.wants_temporary_table(parts[-1])
        is_built = any(MARK.search(part.text) for part in parts)
        if is_foreign or is_built or parts[-1].text.startswith(TEMPORARY_SIGNS):
            self.uses.is_complete = False
            return Table(parts, temporary_rows=Relation(unlisted=Value()))
        return self.warehouse.mention(parts, self.statement.search_path)

    def table_at(self, node: exp.Expr) -> Table:
        return self.table(self.table_name(node))

    def add_temporary_table(self, parts: QualifiedName, rows: Relation) -> Table:
        """Make a temporary table, or give one new rows. It is never changed in place."""
        rows = replace(rows, columns=tuple(map(self.without_trees, rows.columns)))
        table = Table.temporary(parts, self.warehouse.generated.computed(rows))
        self.temporary_tables[parts[-1].key] = table
        self.locals.temporary_views.refresh(parts[-1].key, self.temporary_tables)
        return table

    def count_columns(self, count: int) -> None:
        """Give up on a statement that defines or fills more columns than its input still may."""
        if not take_columns(count):
            raise NotFollowedError(
                f"This input copies more columns than its limit of {limits.SQL_COLUMNS:,}, plus "
                f"{limits.SQL_COLUMNS_PER_CHARACTER} for each character. Import it in parts."
            )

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
        if target and target.mirrors:
            target, assignments = mirrors.written_through(self, target, assignments)
        assignments = struct_columns.with_field_columns(assignments, self.rules, kind)
        assignments = [
            (column, self.without_trees(value))
            for column, value in assignments
            if not MARK.search(column.name.text)
        ]
        self._decide_calls(rows)
        if target and (conditions := self.locals.conditions):
            self.uses.carried |= conditions
            if kind == "update":
                assignments = [(end, value.with_indirect(conditions)) for end, value in assignments]
            else:
                rows = replace(rows, filters=rows.filters | conditions)
        if target and target.is_temporary:
            if target.parts[-1].key in self.locals.temporary_views:
                self.uses.warn("A write through a temporary view is not followed.")
            if current := self.temporary_tables.get(target.parts[-1].key):
                held = _with_rows_added(current.as_relation(), assignments, rows)
                self.add_temporary_table(
                    target.parts, _emptied(held) if self._empties(kind) else held
                )
            if kind == "update":  # they decide how many rows it finds
                chosen_by = (value.indirect for _, value in assignments)
                rows = replace(rows, filters=rows.filters.union(*chosen_by))
            target = None
            assignments = []
        if limit := exceeded_edge_limit([value for _, value in assignments]):
            raise NotFollowedError(f"This statement is over its limit of {limit:,} edges.")
        if kind in ("insert", "merge"):  # a new table's columns are counted before they are made
            self.count_columns(len(assignments))
        flow = Flow(
            script=self.script,
            kind=kind,
            uses=self.uses,
            line=self.statement.span.line,
            target=target,
            assignments=assignments,
            filters=rows.filters,
            copied_tables=rows.open_tables,
            fills_by_position=fills_by_position and target is not None,
        )
        if kind == "select":
            flow.selected = self.without_trees(merge_values(rows.columns))
        self.flows.append(flow)

    def _decide_calls(self, rows: Relation) -> None:
        for placeholder in self.uses.row_filters:
            placeholder.supplies.append(Value(indirect=rows.filters))

    def _empties(self, kind: str) -> bool:
        """Whether the statement takes all rows out of its table."""
        return kind == "truncate" or (kind == "delete" and len(self.statement.span.tokens) <= 3)

    def record_select(self, rows: Relation) -> None:
        """Record that the statement reads these rows and writes them to no table."""
        self.locals.note_result(rows)
        self.record_flow("select", None, [], rows)

    def record_read(self, rows: Relation, results: Assignments | None = None) -> None:
        """Record that the statement reads rows for other code, or for a routine's `results`."""
        self._decide_calls(rows)
        filters = frozenset() if results else rows.filters
        self.record_flow("select", None, results or [], Relation(filters=filters))

    def without_trees(self, value: Value) -> Value:
        """Replace a value's expressions by their texts, so that the statement's tree can go."""
        if not any(isinstance(expression, exp.Expr) for expression in value.direct.values()):
            return value
        direct = {column: self._text_of(expression) for column, expression in value.direct.items()}
        return replace(value, direct=direct, fields=tuple(map(self.without_trees, value.fields)))

    def _text_of(self, expression: Expression) -> Expression:
        if not isinstance(expression, exp.Expr):
            return expression
        if "text" not in expression.meta:
            try:
                text = without_marks(expression.sql(self.rules.dialect, comments=False))
            except (RecursionError, SqlglotError):
                text = "…"
            is_long = len(text) > _LONGEST_EXPRESSION
            expression.meta["text"] = text[:_LONGEST_EXPRESSION] + "…" if is_long else text
        return str(expression.meta["text"])


def _emptied(rows: Relation) -> Relation:
    columns = tuple(Value(value.name) for value in rows.columns)
    return Relation(columns, unlisted=rows.unlisted and Value())


def _with_rows_added(existing: Relation, assignments: Assignments, rows: Relation) -> Relation:
    columns = {value.name.key: value for value in existing.columns}
    for column, value in assignments:
        before = columns.get(column.name.key) or existing.unlisted or Value()
        columns[column.name.key] = merge_values([before, value]).with_name(column.name)
    filters = existing.filters | rows.filters
    return replace(existing, columns=tuple(columns.values()), filters=filters)
