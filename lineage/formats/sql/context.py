"""What running one statement needs, and where what it finds goes."""

from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from lineage.formats.sql.dialects import Qualified, Rules
from lineage.formats.sql.model import Column, Flow, Relation, Script, Table, Uses, Value, united
from lineage.formats.sql.queries import Queries
from lineage.formats.sql.scope import Scope
from lineage.formats.sql.trees import Statement
from lineage.formats.sql.warehouse import Warehouse


@dataclass
class Context:
    warehouse: Warehouse
    script: Script
    statement: Statement
    references: list[Qualified]
    temporary: dict[str, Table]  # the script's own
    flows: list[Flow]

    @property
    def rules(self) -> Rules:
        return self.warehouse.rules

    @cached_property
    def uses(self) -> Uses:
        return Uses()

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.uses, has_variables=self.statement.has_variables)

    @cached_property
    def queries(self) -> Queries:
        return Queries(self.rules, self.table)

    def parts(self, node: exp.Expr) -> Qualified:
        table = node.this if isinstance(node, exp.Schema) else node
        if not (isinstance(table, exp.Table) and (parts := self.rules.parts_of(table))):
            raise NotFollowedError("What this statement writes to is not a table.")
        return parts

    def find(self, parts: Qualified) -> Table | None:
        if len(parts) == 1 and parts[0].key in self.temporary:
            return self.temporary[parts[0].key]
        others = [name for name in self.references if len(name) > 1]
        return self.warehouse.find(parts, self.statement.search_path, others)

    def table(self, parts: Qualified) -> Table:
        if found := self.find(parts):
            return found
        if parts[-1].text.startswith("#"):
            self.uses.is_whole = False
            return self.temporary_table(parts, Relation(any_other=Value()))
        return self.warehouse.mention(parts, self.statement.search_path)

    def temporary_table(self, parts: Qualified, contents: Relation) -> Table:
        table = self.temporary[parts[-1].key] = Table(parts, contents=contents, is_closed=True)
        for value in contents.columns:
            table.column(value.name)
        return table

    def record(
        self,
        kind: str,
        target: Table | None,
        written: list[tuple[Column, Value]],
        rows: Relation,
    ) -> None:
        """What goes into a temporary table is kept there, for the statement that takes it out."""
        if target and target.contents is not None:
            held = target.contents
            columns = {value.name.key: value for value in held.columns}
            for column, value in written:
                key = column.name.key
                columns[key] = united([columns.get(key, Value(column.name)), value])
            target.contents = replace(
                held, columns=tuple(columns.values()), filters=held.filters | rows.filters
            )
            target, written = None, []
        flow = Flow(self.script, kind, self.uses, target, written, rows.filters, rows.open)
        if kind == "select":
            flow.shown = united(rows.columns)
        self.flows.append(flow)


class NotFollowedError(Exception):
    """The statement parses, but says something that this reader cannot follow."""
