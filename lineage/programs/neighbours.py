"""One hop of lineage, as catalogs that know only datasets and processes see it."""

from dataclasses import dataclass

import numpy as np

from catalog.access.gate import View
from catalog.arrays import NO_ROW, ints
from catalog.vocabulary import EdgeKind, Role
from lineage.explorer.links import one_hop
from lineage.graph.steps import Effect


@dataclass(frozen=True, order=True)
class Hop:
    start: int
    end: int
    via: int
    edge: int = NO_ROW  # its row in the ledger, unless it sums up a path through a scanned script


def hops_from(view: View, entity: int, *, upstream: bool) -> list[Hop]:
    """A table that has lineage only through its columns gets theirs. This passes no gate."""
    state, edges = view.state, view.state.ledger.edges
    near, far = (edges.end, edges.start) if upstream else (edges.start, edges.end)
    rows = np.flatnonzero(near == entity)
    rows = rows[state.counted[rows] & (edges.kind[rows] == EdgeKind.DIRECT)]
    is_port = (state.role[far[rows]] == Role.PROCESS) & (state.unit[far[rows]] != far[rows])
    own = rows[~is_port]
    columns = (edges.start[own], edges.end[own], edges.via[own] * state.alive[edges.via[own]], own)
    hops = [Hop(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
    is_table = state.role[entity] == Role.DATASET
    if is_table or is_port.any():
        nodes = view.state.tree.with_below(ints([entity])) if is_table else ints([entity])
        links = one_hop(view, np.full(len(nodes), entity, np.int32), nodes, upstream=upstream)
        links = links[links.effect == Effect.DIRECT]
        known = {hop.start if upstream else hop.end for hop in hops} | {entity}
        others = state.unit[links.other] if is_table else links.other
        pairs = {
            pair
            for pair in zip(others.tolist(), links.script.tolist(), strict=True)
            if pair[0] not in known
        }
        hops += [
            Hop(other, entity, via) if upstream else Hop(entity, other, via) for other, via in pairs
        ]
    return sorted(hops)


def hops_through(view: View, process: int) -> list[Hop]:
    edges = view.state.ledger.edges
    rows = np.flatnonzero(
        (edges.via == process) | (edges.start == process) | (edges.end == process)
    )
    rows = rows[view.state.counted[rows] & (edges.kind[rows] == EdgeKind.DIRECT)]
    columns = (edges.start[rows], edges.end[rows], edges.via[rows], rows)
    return [Hop(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
