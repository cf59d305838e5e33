"""Makes the edges and gaps of what a node depends on, where no query shows how."""

import re
from collections.abc import Iterator
from dataclasses import replace

from catalog.gaps import Cause
from catalog.vocabulary import EdgeKind
from catalog.words import join_phrases
from lineage.formats.dbt.artifacts import Fixture, Node
from lineage.formats.dbt.process import Process, columns_named, strings_in
from lineage.formats.dbt.stand_ins import StandIns
from lineage.formats.dbt.tables import ProjectTables, is_virtual
from lineage.formats.sql.edges import SqlEdge
from lineage.formats.sql.gaps import folded, gap_in
from lineage.formats.sql.model import Column, Script, Table

_FOLLOWED_KINDS = frozenset(
    [
        "analysis", "exposure", "macro", "metric", "model", "operation", "saved_query", "seed",
        "semantic_model", "snapshot", "source", "test", "unit_test",
    ]
)  # fmt: skip
_NAMES_SHOWN = 5


def dependency_edges(
    process: Process, shown: set[Table], tables: ProjectTables, scripts: dict[str, Script]
) -> Iterator[SqlEdge]:
    """An edge for each dependency that dbt lists, and that is not among the `shown` tables."""
    script = process.script
    end = process.result or script
    for key in dict.fromkeys(process.node.depends_on.nodes):
        start = tables.by_key.get(key) or scripts.get(key)
        if start is None or start is end or start in shown:
            continue
        is_known = isinstance(start, Script) or _uses_no_columns(process, start, tables.nodes[key])
        kind = EdgeKind.FILTER if is_known else EdgeKind.DIRECT
        yield SqlEdge(start, end, kind, script, is_complete=is_known, statements=("model",))


def _uses_no_columns(process: Process, parent: Table, parent_node: Node) -> bool:
    """Whether a parent that the SQL does not read is only named, as in `-- depends_on`."""
    node = process.node
    if node.resource_type in ("unit_test", "operation", "seed"):
        return True  # their columns are found apart from any query
    if not process.has_own_sql or process.script.errors or node.resource_type == "test":
        return False
    # The SQL may read it from a file, or from the schema that dbt deferred to.
    options = parent_node.settings | parent_node.config.meta | parent_node.meta
    source_meta = options.get("source_meta")
    is_file = "external_location" in (
        options | source_meta if isinstance(source_meta, dict) else options
    )
    name = parent.parts[-1].text.casefold()
    others = (table for table in process.tables_read if not table.is_declared)
    has_namesake = any(table.parts[-1].text.casefold() == name for table in others)
    return not (is_file or has_namesake or is_virtual(parent))


def need_edges(process: Process) -> Iterator[SqlEdge]:
    script = process.script
    for column in process.needs:
        yield SqlEdge(column, script, EdgeKind.FILTER, script, statements=("setting",))


def seed_edges(process: Process, table: Table) -> Iterator[SqlEdge]:
    """dbt loads a seed into the table that it has, by the names in the file."""
    script = process.script
    for column in table.columns:
        yield SqlEdge(script, column, EdgeKind.DIRECT, script, statements=("copy",))
    yield SqlEdge(script, table, EdgeKind.DIRECT, script, table.is_closed, statements=("copy",))


def follow_test(process: Process, tables: ProjectTables) -> None:
    """Find the columns that a test names in its arguments, or a unit test in its rows."""
    node = process.node
    parents = tables.parents_of(node)
    if not parents:
        return
    if node.resource_type == "unit_test":
        _follow_fixture(process, node.expect, [tables.by_key[parents[0]]])
        inputs = [tables.by_key[key] for key in tables.parents_of(tables.nodes[parents[0]])]
        for fixture in node.given:
            _follow_fixture(process, fixture, _tables_meant(fixture, tables, parents[0]) or inputs)
        return
    tested = tables.by_key[StandIns(tables).tested_parent(node, parents)]
    named = {column for flow in process.flows for column in flow.uses.named}
    columns = columns_named(node.column_name, tested)
    process.needs |= dict.fromkeys(column for column in columns if column not in named)
    arguments = strings_in(node.test_metadata.arguments, ("model", "to", "values", "column_name"))
    closed = [table for key in parents if (table := tables.by_key[key]).is_closed]
    process.audit(" ".join(arguments), closed, "An argument of the test may name a column.")


def _tables_meant(fixture: Fixture, tables: ProjectTables, model: str) -> list[Table]:
    if fixture.input.strip() == "this":
        return [tables.by_key[model]]
    names = re.findall(r"['\"]([^'\"]+)['\"]", fixture.input)
    parents = tables.parents_of(tables.nodes[model])
    return [tables.by_key[key] for key in parents if tables.nodes[key].name in names[-1:]]


def _follow_fixture(process: Process, fixture: Fixture, tables: list[Table]) -> None:
    if isinstance(fixture.rows, list):
        code = " ".join(f'"{name}"' for row in fixture.rows for name in row)
    elif fixture.format == "csv":
        code = fixture.rows.strip().partition("\n")[0]
    else:
        return  # SQL stands in for the table whole, and needs nothing of it
    for table in tables:
        process.needs |= dict.fromkeys(columns_named(code, table))
    open_tables = [table for table in tables if not table.is_closed]
    process.audit(code, open_tables, "The unit test names columns that are not known.")


def audit_unfilled_columns(process: Process, filled_by_hooks: set[Column]) -> None:
    """The database may have columns that the SQL lacks, if it was compiled in another state."""
    table = process.result
    flows = process.filling_flows
    if not (table and table.is_closed and flows and process.has_own_sql):
        return
    if process.script.errors or any(flow.copied_tables for flow in flows):
        return
    filled = filled_by_hooks.union(column for flow in flows for column, _ in flow.assignments)
    if names := [column.name.text for column in table.columns if column not in filled]:
        tables = {
            folded(part.text for part in each.parts) for each in (table, *process.tables_read)
        }
        process.add_gap(
            Cause.UNRESOLVED,
            f"The table has {join_phrases(names[:_NAMES_SHOWN], 'and')}, but its SQL does not.",
            ", ".join(names),
            tables=tuple(sorted(tables)),
            columns=folded(names),
        )


def explain_incomplete_edges(process: Process, *, has_incomplete_edges: bool) -> None:
    """Say why a node is linked only table by table, or is not followed at all."""
    node = process.node
    script = process.script
    is_python = node.language != "sql"
    if is_python or node.resource_type not in _FOLLOWED_KINDS:
        cause = Cause.OTHER_LANGUAGE if is_python else Cause.NOT_UNDERSTOOD
        kind = f"{node.language.title()} code" if is_python else f"A dbt {node.resource_type}"
        code = node.raw_code or node.compiled_code
        gap = gap_in(code, cause, f"{kind} is not followed.", file=script.name, line=1)
        script.gaps.append(replace(gap, is_about_edges=True, is_latent=not is_python))
    elif (
        node.raw_code
        and not (process.part or script.text)
        and node.resource_type in ("model", "snapshot", "test", "analysis")
    ):
        reason = "It is not compiled. `dbt docs generate` compiles it."
        gap = gap_in(node.raw_code, Cause.PARTIAL_LINEAGE, reason, file=script.name, line=1)
        script.gaps.append(replace(gap, is_about_edges=True))
    elif has_incomplete_edges and node.resource_type == "exposure":
        process.add_gap(
            Cause.PARTIAL_LINEAGE,
            "An exposure names no columns.",
            " ".join(node.depends_on.nodes),
            is_about_edges=True,
        )
    elif (
        has_incomplete_edges and script.gaps and not any(gap.is_about_edges for gap in script.gaps)
    ):
        cause = Cause.PARTIAL_LINEAGE
        process.add_gap(cause, cause.sentence, process.source_code, is_about_edges=True)
