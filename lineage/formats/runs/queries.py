"""Reads column lineage from the SQL in an event, and matches it to the datasets of that run."""

from collections import defaultdict

from lineage.formats.runs.events import Sql
from lineage.formats.runs.observations import DatasetRef, ObservedDataset, ObservedEdge
from lineage.formats.sql.dialects import guess_dialect, known_dialect, rules_of
from lineage.formats.sql.edges import EdgeEnd, edges_of
from lineage.formats.sql.model import Column, Script, Table
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.scope import mention_column
from lineage.formats.sql.warehouse import Warehouse, suffixes_match

_QUERY_STARTS = ("SELECT", "WITH", "(")


def edges_in_sql(
    sql: Sql,
    datasets: dict[DatasetRef, ObservedDataset],
    known_edges: list[ObservedEdge],
    outputs: list[DatasetRef],
) -> dict[DatasetRef, tuple[list[ObservedEdge], bool]]:
    """For each output that the SQL fills: the edges, and whether they are all there are."""
    first_output = outputs[0]
    warehouse = Warehouse(rules_of(_dialect_of(sql, first_output.namespace)))
    refs = _add_tables(warehouse, datasets, known_edges)
    script = Script("", sql.query)
    replay = Replay(warehouse)
    steps = replay.add(script)
    if len(outputs) == len(steps) == 1 and steps[0].statement.span.tokens[0].word in _QUERY_STARTS:
        # A bare query fills the run's one output.
        script.result = next(table for table, ref in refs.items() if ref == first_output)
        script.result.is_closed = False  # dbt lists only the columns that someone documented
    flows = replay.run()
    for table in refs:
        if table.copied_tables:
            for column in table.columns:
                mention_column(table, column.name)
    names_in_sql = {name for step in steps for name in step.outline.needs}
    for table in set(warehouse.tables) - set(refs):
        alike = [ref for other, ref in refs.items() if suffixes_match(other.parts, table.parts)]
        if table.is_declared and len(alike) == 1:
            refs[table] = alike[0]
        elif table.parts in names_in_sql and _is_qualified_like(table, first_output):
            refs[table] = DatasetRef(first_output.namespace, str(table))
    if script.errors:
        return {}

    edges: dict[DatasetRef, list[ObservedEdge]] = defaultdict(list)
    incomplete = {
        refs.get(flow.target) for flow in flows if flow.target and not flow.uses.is_complete
    }
    for link in edges_of(flows, warehouse.rules):
        start = _ref_of(link.start, refs)
        end = _ref_of(link.end, refs)
        if end is None:
            continue
        output = end.without_field()
        if start:
            is_complete = link.is_complete and isinstance(link.start, Table)
            edges[output].append(ObservedEdge(start, end, link.kind, link.properties, is_complete))
        if not (link.is_complete and (start or isinstance(link.start, Script))):
            incomplete.add(output)
    return {ref: (edges[ref], ref not in incomplete) for ref in outputs if edges[ref]}


def _dialect_of(sql: Sql, namespace: str) -> str:
    scheme = namespace.partition(":")[0]
    return known_dialect(sql.dialect) or known_dialect(scheme) or guess_dialect([sql.query])


def _is_qualified_like(table: Table, dataset: DatasetRef) -> bool:
    """Whether the table's name has several parts, and as many as the dataset's."""
    return len(table.parts) > 1 and len(table.parts) == len(dataset.name.split("."))


def _add_tables(
    warehouse: Warehouse,
    datasets: dict[DatasetRef, ObservedDataset],
    known_edges: list[ObservedEdge],
) -> dict[Table, DatasetRef]:
    """Declare the run's datasets as tables, with the columns that its facets name."""
    columns = {
        ref: [column.path[0] for column in dataset.columns or []]
        for ref, dataset in datasets.items()
    }
    for edge in known_edges:
        for end in (edge.start, edge.end):
            if end.field:
                columns.setdefault(end.without_field(), []).append(end.field)

    rules = warehouse.rules
    refs = {}
    for ref, column_names in columns.items():
        dataset = datasets.get(ref) or ObservedDataset(ref)
        parts = _name_in_sql(dataset).split(".")
        table = Table(tuple(map(rules.stored_name, parts)), is_declared=True)
        table.is_closed = dataset.is_written and bool(dataset.columns)
        for name in column_names:
            table.column(rules.stored_name(name))
        refs[warehouse.add(table)] = ref
    return refs


def _name_in_sql(dataset: ObservedDataset) -> str:
    """The first of the dataset's names that is not the path of its files."""
    names = [ref.name for ref in (dataset.ref, *dataset.other_names)]
    return next((name for name in names if "/" not in name), dataset.ref.name)


def _ref_of(end: EdgeEnd, refs: dict[Table, DatasetRef]) -> DatasetRef | None:
    if isinstance(end, Table):
        return refs.get(end)
    if isinstance(end, Column) and end.table in refs and end.name.text:
        return refs[end.table].with_field(end.name.text)
    return None
