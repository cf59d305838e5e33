import os
from collections.abc import Iterator
from urllib.parse import quote

import networkx as nx

from benchmarks.bench import Bench, hub_column, path_of
from benchmarks.measure import Result, faster, median_seconds

_RECURSIVE = """
    WITH RECURSIVE reached(id) AS (
        VALUES (?)
        UNION
        SELECT target FROM edge JOIN reached ON source = reached.id WHERE type != 'MAPS_TO'
    )
    SELECT id FROM reached
"""


def closure(bench: Bench) -> Iterator[Result]:
    os.environ |= {"HEADWATER_HOME": str(bench.home("M")), "DATABASE_URL": ""}
    from headwater.startup import start

    start()
    from catalog.access.gate import full_view
    from catalog.entities.naming import resolve
    from lineage.impact.answer import Question, impact_of

    plain = bench.plain_tables("M")
    hub = hub_column(plain)
    path = path_of(plain, hub)
    graph = bench.networkx_graph()
    view = full_view()
    question = Question((resolve(view, path),))
    size = len(nx.descendants(graph, hub))
    assert impact_of(view, question).total == size > 100_000
    ours, theirs = median_seconds(
        lambda: impact_of(view, question), lambda: nx.descendants(graph, hub)
    )
    work = f"Closure of {size:,} entities, with effects and hops"
    yield faster(10, work, ours, theirs, "`networkx.descendants`")

    server, route = bench.serve(bench.home("M")), f"/api/v1/impact?entity={quote(path)}"
    assert server.total(route) == size == len(plain.execute(_RECURSIVE, [hub]).fetchall()) - 1
    ours, theirs = median_seconds(
        lambda: server.get(route), lambda: plain.execute(_RECURSIVE, [hub]).fetchall()
    )
    yield faster(8, "`/api/v1/impact` for it, over HTTP", ours, theirs, "recursive SQL")
