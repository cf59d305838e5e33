"""One piece of work in a dbt project, and what it is known to use."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from catalog.gaps import ANY, LONGEST_CODE, Cause, Gap, gap_key
from lineage.formats.dbt.artifacts import Node
from lineage.formats.sql.gaps import folded, names_in
from lineage.formats.sql.model import Column, Flow, Script, Table

_STRING_OR_FUNCTION = re.compile(r"'[^']*'|\b\w++\s*+\(")
_TABLE_READ = re.compile(r"\b(?:from|join)\s++([^\s(),;]++)", re.I)


@dataclass(eq=False)
class Process:
    """A node's query, or other SQL that belongs to the node, such as its hooks."""

    node: Node
    script: Script
    source_code: str  # what people are shown, which is never a stand-in
    part: str = ""  # which of the node's other SQL it is, such as "hooks"
    has_own_sql: bool = False  # its script is the node's SQL, compiled or wholly rendered
    variants: list[Script] = field(default_factory=list)  # its query, as other runs have it
    # Its query, reading ephemeral models as tables where dbt has inlined them.
    without_inlining: Script | None = None
    flows: list[Flow] = field(default_factory=list)  # of all those scripts
    needs: dict[Column, None] = field(default_factory=dict)  # used outside any query

    @property
    def result(self) -> Table | None:
        return self.script.result

    @property
    def filling_flows(self) -> list[Flow]:
        return [flow for flow in self.flows if flow.target and flow.target is self.result]

    @property
    def tables_read(self) -> dict[Table, None]:
        return {table: None for flow in self.flows for table in flow.uses.tables}

    def need_result_column(self, column: Column) -> None:
        """Record that a column must be in the query's result, so `*` no longer excuses its loss."""
        for flow in self.filling_flows:
            for written, value in flow.assignments:
                if written is column:
                    flow.uses.named |= value.unnamed
            copied = (table.find(column.name) for table in flow.copied_tables)
            flow.uses.named.update(filter(None, copied))

    def add_gap(self, cause: Cause, reason: str, code: str, **concerns: Any) -> None:
        """Add a gap. `concerns` are its other fields."""
        gap = Gap(
            cause=cause,
            reason=reason,
            file=self.node.original_file_path,
            code=code[:LONGEST_CODE],
            key=gap_key(cause, f"{reason} {code}"),
            **concerns,
        )
        if gap not in self.script.gaps:
            self.script.gaps.append(gap)

    def audit(
        self, code: str, tables: Iterable[Table], reason: str, *, takes_every_column: bool = False
    ) -> None:
        """Make a gap if code that is not followed names a column of these tables that is not
        known to be needed, or reads another table.
        """
        words = {name[-1] for name in names_in(code)}
        if not (words or takes_every_column):
            return
        needed = self._needed_columns()
        concerned = set()
        columns = {ANY} if takes_every_column else set()
        table_names = set()
        for table in tables:
            name = folded(part.text for part in table.parts)
            table_names.add(name[-1])
            known = {column.name.text.casefold(): column for column in table.columns}
            found = {word for word in words & known.keys() if known[word] not in needed}
            if not table.is_closed:
                found |= words - known.keys()
            if found or takes_every_column:
                concerned.add(name)
                columns |= found
        for written in _TABLE_READ.findall(code):
            name = max(names_in(written), key=len, default=())
            if len(name) > 1 and name[-1] not in table_names:
                concerned.add(name)
                columns |= words
        if concerned:
            names = {"tables": tuple(sorted(concerned)), "columns": tuple(sorted(columns))}
            self.add_gap(Cause.UNACCOUNTED, reason, code, is_latent=True, **names)

    def _needed_columns(self) -> set[Column]:
        """The columns that it names, and those of its result that rest only on such."""
        needed = set(self.needs).union(*(flow.uses.named for flow in self.flows))
        for flow in self.filling_flows:
            needed.update(column for column, value in flow.assignments if value.unnamed <= needed)
        return needed


def columns_named(code: str, table: Table) -> list[Column]:
    """The table's columns that some SQL names, outside its strings."""
    words = {name[-1] for name in names_in(_STRING_OR_FUNCTION.sub(" ", code))}
    return [column for column in table.columns if column.name.text.casefold() in words]


def strings_in(value: object, skipped_keys: Iterable[str] = ()) -> Iterator[str]:
    """Every string among the values of some JSON."""
    queue = [value]
    for each in queue:
        if isinstance(each, dict):
            queue += [inner for key, inner in each.items() if key not in skipped_keys]
        elif isinstance(each, list):
            queue += each
        elif isinstance(each, str):
            yield each
