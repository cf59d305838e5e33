"""The step graph of a snapshot, built once and cached."""

import numpy as np

from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.loading import Snapshot
from catalog.snapshot.state import State
from catalog.vocabulary import EdgeKind, Role
from lineage.graph.coarse import Flows
from lineage.graph.steps import Graph, build_graph

_graphs = ArrayCache("graph", Graph)


def graph_of(snapshot: Snapshot) -> Graph:
    state = snapshot.state
    return snapshot.derived(
        _graphs,
        lambda: build_graph(state.tree, state.alive, state.role == Role.PROCESS, flows_of(state)),
    )


def flows_of(state: State) -> Flows:
    edges = state.ledger.edges
    rows = np.flatnonzero(state.counted & (edges.kind <= EdgeKind.FILTER))
    via = edges.via[rows]
    return Flows(
        edge=rows.astype(np.int32),
        start=edges.start[rows],
        end=edges.end[rows],
        kind=edges.kind[rows],
        via=via * state.alive[via],
        complete=edges.complete[rows],
    )
