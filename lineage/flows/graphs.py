"""The step graph of a snapshot, built once and cached."""

import numpy as np

from catalog.read.reader import CatalogReader
from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.loader import Snapshot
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
    edges = state.rows.edges
    rows = np.flatnonzero(state.edge_is_live & (edges.kind <= EdgeKind.FILTER))
    via = edges.via[rows]
    return Flows(
        edge=rows.astype(np.int32),
        start=edges.start[rows],
        end=edges.end[rows],
        kind=edges.kind[rows],
        via=via * state.alive[via],
        complete=edges.complete[rows],
    )


def has_lineage(reader: CatalogReader, entity: int) -> bool:
    """Whether any flow touches its dataset, which tells "unused" from "never collected"."""
    graph = graph_of(reader.snapshot)
    inside = reader.state.tree.descendants(reader.state.rolls_up_to[[entity]])
    return bool(np.isin(graph.stands_for, inside).any()) or any(
        (steps.offsets[inside + 1] > steps.offsets[inside]).any()
        for steps in (graph.downstream, graph.upstream)
    )
