"""The stored edges behind one line of the picture."""

import numpy as np

from catalog.arrays import NO_ROW, Ints, ints
from catalog.read.reader import CatalogReader
from lineage.flows.graphs import graph_of
from lineage.flows.terms import meanings_of
from lineage.graph.between import steps_between


def edges_behind(reader: CatalogReader, start: int, end: int, via: int | None = None) -> Ints:
    """Rows of the ledger: those with properties first, since expressions are among them."""
    state, edges = reader.state, reader.state.rows.edges
    ends = [ints([reader.require(entity)]) for entity in (start, end)]
    meant = [meanings_of(reader, entity) for entity in ends]
    joins_terms = any(map(len, meant))
    starts, stops = (reader.descendants(np.append(*pair)) for pair in zip(ends, meant, strict=True))
    steps = steps_between(graph_of(reader.snapshot), starts, stops, one_hop=not joins_terms)
    rows = np.unique(steps.edge[steps.edge != NO_ROW])
    rows = rows[reader.visible[edges.start[rows]] & reader.visible[edges.end[rows]]]
    if via:
        touched = state.rolls_up_to[[edges.start[rows], edges.end[rows], edges.via[rows]]]
        rows = rows[(touched == reader.require(via)).any(axis=0)]
    return ints(rows[np.lexsort((edges.properties[rows] == 0, edges.kind[rows]))])
