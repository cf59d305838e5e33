"""Column lineage from the SQL in an event, matched to the datasets of the same run."""

from collections import defaultdict

from lineage.formats.runs.events import Sql
from lineage.formats.runs.observations import DatasetRef, ObservedDataset, ObservedEdge
from lineage.formats.sql.dialects import guess_dialect, known_dialect, rules_of
from lineage.formats.sql.links import End, links_of
from lineage.formats.sql.model import Column, Script, Table
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.scope import mention
from lineage.formats.sql.warehouse import Warehouse, ends_alike


def links_in_sql(
    sql: Sql,
    datasets: dict[DatasetRef, ObservedDataset],
    known: list[ObservedEdge],
    outputs: list[DatasetRef],
) -> dict[DatasetRef, tuple[list[ObservedEdge], bool]]:
    """For each output that the SQL fills: the links, and whether they are all there are."""
    names = (sql.dialect, outputs[0].namespace.partition(":")[0])
    dialect = next(filter(None, map(known_dialect, names)), None) or guess_dialect([sql.query])
    warehouse = Warehouse(rules_of(dialect))
    spots = _add_tables(warehouse, datasets, known)
    script, replay = Script("", sql.query), Replay(warehouse)
    steps = replay.add(script)
    if len(outputs) == len(steps) == 1 and steps[0].statement.piece.tokens[0].word in (
        "SELECT",
        "WITH",
        "(",
    ):
        script.result = next(table for table, spot in spots.items() if spot == outputs[0])
        script.result.is_closed = False  # dbt lists only the columns that someone documented
    flows = replay.run()
    for table in spots:
        for column in table.columns if table.copies else []:
            mention(table, column.name)
    as_written = {name for step in steps for name in step.outline.needs}
    for table in set(warehouse.tables) - set(spots):
        alike = [spot for other, spot in spots.items() if ends_alike(other.parts, table.parts)]
        if table.is_declared and len(alike) == 1:
            spots[table] = alike[0]
        elif table.parts in as_written and len(table.parts) == outputs[0].name.count(".") + 1 > 1:
            spots[table] = DatasetRef(outputs[0].namespace, str(table))
    found: dict[DatasetRef, list[ObservedEdge]] = defaultdict(list)
    partial = {spots.get(flow.target) for flow in flows if flow.target and not flow.uses.is_whole}
    for link in [] if script.faults else links_of(flows, warehouse.rules):
        start, end = _spot_of(link.start, spots), _spot_of(link.end, spots)
        if start and end:
            is_complete = link.is_complete and isinstance(link.start, Table)
            found[end.whole].append(
                ObservedEdge(start, end, link.kind, link.properties, is_complete)
            )
        if end and not (link.is_complete and (start or isinstance(link.start, Script))):
            partial.add(end.whole)
    return {spot: (found[spot], spot not in partial) for spot in outputs if found[spot]}


def _add_tables(
    warehouse: Warehouse, datasets: dict[DatasetRef, ObservedDataset], known: list[ObservedEdge]
) -> dict[Table, DatasetRef]:
    columns = {
        spot: [column.path[0] for column in dataset.columns or []]
        for spot, dataset in datasets.items()
    }
    for end in (end for link in known for end in (link.start, link.end) if end.field):
        columns.setdefault(end.whole, []).append(end.field)
    spots, rules = {}, warehouse.rules
    for spot, names in columns.items():
        dataset = datasets.get(spot) or ObservedDataset(spot)
        name = next((s.name for s in (spot, *dataset.other_names) if "/" not in s.name), spot.name)
        table = Table(tuple(map(rules.stored, name.split("."))), is_declared=True)
        table.is_closed = dataset.is_written and bool(dataset.columns)
        for column in names:
            table.column(rules.stored(column))
        spots[warehouse.add(table)] = spot
    return spots


def _spot_of(end: End, spots: dict[Table, DatasetRef]) -> DatasetRef | None:
    if isinstance(end, Column):
        return spots[end.table].at(end.name.text) if end.table in spots and end.name.text else None
    return spots.get(end) if isinstance(end, Table) else None
