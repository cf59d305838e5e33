"""Makes the gaps of a statement that was replayed without an error.

Parsers accept more than is followed. So besides what the analysis admits, a statement gets a gap
for each name among its tokens that nothing accounts for.
"""

from dataclasses import replace

from catalog.errors import quoted
from catalog.gaps import ANY, Cause, Gap, gap_key
from catalog.words import join_phrases
from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.gaps import folded, gap_in
from lineage.formats.sql.leftovers import Leftovers
from lineage.formats.sql.model import Flow, Table
from lineage.formats.sql.objects import places
from lineage.formats.sql.outline import Outline
from lineage.formats.sql.query.strings import without_marks

_NAMES_PER_REASON = 3


def audit(context: StatementContext, outline: Outline, flows: list[Flow]) -> None:
    """Add a statement's gaps to its script. `flows` are those that it has recorded."""
    targets = [flow.target for flow in flows if flow.target]
    tables = list(dict.fromkeys([*context.uses.tables, *targets]))
    copied = [table for flow in flows for table in flow.copied_tables]
    if not context.uses.is_complete:
        _note_incomplete(context, tables, copied)
    elif copied:
        _note_copied(context, copied)
    for table in tables:
        if _is_undefined(table) and not places.is_no_other_table(context.warehouse, table):
            _note_undefined(context, outline, table, flows)

    leftovers = Leftovers(context, outline, tables, flows)
    if columns := leftovers.columns():
        names = [column.name.text for column in columns]
        gap = _gap(
            context, Cause.UNACCOUNTED, f"What this does with {_listed(names)} is not known."
        )
        gap = replace(gap, tables=_names_of([column.table for column in columns]))
        context.keep_gap(replace(gap, columns=tuple(sorted(set(folded(names))))), is_problem=True)
    if names_of_tables := leftovers.tables():
        reason = "This names a table, or holds SQL in a string, in a way that is not followed."
        gap = _gap(context, Cause.UNACCOUNTED, reason, subject="tables")
        gap = replace(gap, tables=tuple(sorted(names_of_tables)), is_latent=True)
        context.keep_gap(gap, is_problem=False)


def _note_incomplete(context: StatementContext, tables: list[Table], copied: list[Table]) -> None:
    """Add the gap for what the analysis admits that it could not resolve."""
    warnings = dict.fromkeys(context.uses.warnings)
    gap = _gap(context, Cause.UNRESOLVED, " ".join(warnings) or Cause.UNRESOLVED.sentence)
    # A table may come in through a temporary one, and so not be named here.
    gap = replace(gap, tables=tuple(sorted({*gap.tables, *_names_of(tables + copied)})))
    has_unknown_columns = not all(table.is_closed for table in tables)
    if copied or (has_unknown_columns and not warnings):
        gap = replace(gap, columns=(ANY,))
    context.keep_gap(gap, is_problem=False)


def _note_copied(context: StatementContext, copied: list[Table]) -> None:
    """Add the gap for a `*` over tables whose columns are not all known."""
    names = _listed([str(table) for table in copied])
    reason = f"This takes every column of {names}, and not all of those are known."
    gap = _gap(context, Cause.UNRESOLVED, reason)
    context.keep_gap(replace(gap, tables=_names_of(copied), columns=(ANY,)), is_problem=False)


def _is_undefined(table: Table) -> bool:
    is_stored = table.node is not None and table.node.is_declared
    return not (table.is_declared or is_stored or table.is_temporary)


def _note_undefined(
    context: StatementContext, outline: Outline, table: Table, flows: list[Flow]
) -> None:
    """Add a gap that counts if the catalog defines a table of this name in another place."""
    last_name = table.parts[-1].key
    written = next((name for name in outline.needs if name and name[-1].key == last_name), None)
    name = folded(part.text for part in written or table.parts)
    assigned = [column for flow in flows for column, _ in flow.assignments]
    used = [column for column in [*context.uses.named, *assigned] if column.table is table]
    columns = set(folded(column.name.text for column in used))
    if not context.uses.is_complete or any(table in flow.copied_tables for flow in flows):
        columns = {ANY}
    reason = f"This uses {quoted(str(table))}, which was not defined. It may mean this table."
    gap = _gap(context, Cause.UNDEFINED_TABLE, reason, subject=str(table))
    gap = replace(gap, tables=(name,), columns=tuple(sorted(columns)), is_latent=True)
    context.keep_gap(gap, is_problem=False)


def _gap(context: StatementContext, cause: Cause, reason: str, *, subject: str = "") -> Gap:
    """A gap about all that the statement names. `subject` tells apart those of one cause."""
    span = context.statement.span
    text = without_marks(span.text_without_comments)
    gap = gap_in(text, cause, reason, file=context.script.name, line=span.line)
    return replace(gap, key=gap_key(cause, f"{subject} {text}"))


def _names_of(tables: list[Table]) -> tuple[tuple[str, ...], ...]:
    lasting = [table for table in tables if not table.is_temporary]
    return tuple(sorted({folded(part.text for part in table.parts) for table in lasting}))


def _listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    phrases = [quoted(name) for name in distinct[:_NAMES_PER_REASON]]
    if len(distinct) > _NAMES_PER_REASON:
        phrases.append("others")
    return join_phrases(phrases, "and")
