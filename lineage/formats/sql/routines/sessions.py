"""Joins routines that share a temporary table though none calls another, as a client calls each."""

from collections.abc import Iterable

from lineage.formats.sql.model import Relation, Table
from lineage.formats.sql.routines import contents
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.invocations import Invocation, invoke
from lineage.formats.sql.routines.summaries import Summaries, Summary


def bind_orphans(summaries: Summaries, roots: list[Summary], frames: Iterable[Frame]) -> None:
    """Give each routine whose temporary tables no caller makes those that other code leaves."""
    bound = {routine for routine, variant in summaries.all if variant.tables}
    orphans = [each for each in roots if each.outcome.wanted_tables and each.routine not in bound]
    if not orphans:
        return
    left: dict[str, Relation] = {}
    for tables in (summary.outcome.tables for summary in roots):
        for key, rows in tables.items():
            left[key] = contents.joined(left.get(key), rows)
    for key, table in (item for frame in frames for item in frame.state.tables.items()):
        left[key] = contents.joined(left.get(key), table.as_relation())

    shared = {}
    for key, rows in left.items():
        name = summaries.program.warehouse.rules.stored_name(key)
        shared[key] = Table.temporary((name,), contents.placeholders_like(rows, name))
        contents.supply(contents.bindings(shared[key].as_relation(), rows))
    for summary in orphans:
        if not summary.outcome.wanted_tables.isdisjoint(shared):
            call = Invocation([], frozenset(), shared, summary.routine)
            for key, rows in invoke(summaries, [summary.routine], call).tables.items():
                if key in shared:
                    contents.supply(contents.bindings(shared[key].as_relation(), rows))
