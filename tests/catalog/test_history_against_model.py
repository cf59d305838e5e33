import random

import networkx as nx
import pytest

from catalog.access.gate import full_view
from catalog.entities.describe import describe
from tests.support.estate import short

COLUMNS = [f"{table}.{column}" for table in "abcd" for column in "xy"]


def living_names(at=None):
    view = full_view(at)
    return {short(entity) for entity in describe(view, view.visible.nonzero()[0])} - {""}


@pytest.mark.parametrize("seed", range(6))
def test_every_revision_reads_as_the_union_of_what_the_sources_then_said(catalog, seed):
    rng, said, history = random.Random(seed), {}, {}
    for _ in range(12):
        source, add = rng.choice(["one", "two"]), rng.random() < 0.3
        edges = {tuple(rng.sample(COLUMNS, 2)) for _ in range(rng.randint(1, 4))}
        before = said.get(source, set())
        said[source] = edges | before if add else edges
        outcome = catalog.load(*(f"{a} > {b}" for a, b in sorted(edges)), source=source, add=add)
        assert (outcome.revision is None) == (said[source] == before)
        if outcome.revision:
            history[outcome.revision] = nx.DiGraph(set().union(*said.values()))
            if rng.random() < 0.5:  # so that some snapshots grow from an earlier one
                full_view()
    for revision in rng.sample(sorted(history), len(history)):
        graph = history[revision]
        assert living_names(revision) == set(graph) | {name[0] for name in graph}
        for column in graph:
            assert set(catalog.impact(column, at=revision)) == nx.descendants(graph, column)
