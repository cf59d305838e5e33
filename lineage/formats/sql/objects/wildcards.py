"""BigQuery's wildcard tables. `log_*` reads every table of its schema whose name starts so."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from catalog.gaps import Cause
from catalog.vocabulary import Role
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.gaps import folded, gap_in
from lineage.formats.sql.model import Table
from lineage.formats.sql.objects.mirrors import Tie, add_mirrors
from lineage.formats.sql.warehouse import Warehouse, suffixes_match

if TYPE_CHECKING:
    from lineage.formats.sql.context import StatementContext


@dataclass(eq=False, kw_only=True)
class Wildcard(Table):
    context: "StatementContext" = field(repr=False)  # of the statement that first read it


def matches(pattern: QualifiedName, name: QualifiedName) -> bool:
    """Whether a name fits that of a wildcard table."""
    has_prefix = name[-1].key.startswith(pattern[-1].key.removesuffix("*"))
    return has_prefix and suffixes_match(name[:-1], pattern[:-1])


def table_of(context: "StatementContext", parts: QualifiedName) -> Table:
    warehouse = context.warehouse
    name = warehouse.full_names(parts, context.statement.search_path)[0]
    table = next((each for each in warehouse.matching(name) if isinstance(each, Wildcard)), None)
    if table is None:
        table = Wildcard(name, type="Wildcard Table", is_declared=True, context=context.part())
        warehouse.add(table)
        _load_stored_matches(warehouse, name)
        tie(table)
    _leave_gap(context, table)
    return table


def _load_stored_matches(warehouse: Warehouse, pattern: QualifiedName) -> None:
    if warehouse.destination is None or len(pattern) == 1:
        return
    for schema in warehouse.stored_schemas(pattern[:-1]):
        for node in warehouse.destination.resolver.stored_children(schema):
            name = (warehouse.rules.stored_name(node.name),)
            if node.role == Role.DATASET and matches(pattern, name):
                warehouse.table_of(node)


def tie(table: Wildcard) -> None:
    """Tie a wildcard table to each table that matches it by now."""
    originals = [
        other
        for other in table.context.warehouse.tables
        if other.type == "Table" and not other.is_dropped and matches(table.parts, other.parts)
    ]
    add_mirrors(table.context, table, originals, Tie.WILDCARD)
    table.is_closed = bool(originals) and all(original.is_closed for original in originals)


def _leave_gap(context: "StatementContext", table: Table) -> None:
    """Say that a later import may bring further tables, from which no edge would lead here."""
    span = context.statement.span
    reason = f"{table} also reads each matching table that was imported after it."
    gap = gap_in(
        span.text_without_comments,
        Cause.UNRESOLVED,
        reason,
        file=context.script.name,
        line=span.line,
    )
    names = (folded(part.text for part in table.parts[-2:]),)
    context.keep_gap(replace(gap, tables=names, is_latent=True), is_problem=False)
