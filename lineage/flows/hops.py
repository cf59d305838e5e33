"""One hop of lineage, as catalogs that know only datasets and processes see it."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, ints
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EdgeKind, Effect, Role
from lineage.flows.links import one_hop


@dataclass(frozen=True, order=True)
class Hop:
    start: int
    end: int
    via: int
    edge: int = NO_ROW  # its row in the ledger, unless it sums up a path through a scanned script


def hops_from(reader: CatalogReader, entity: int, *, upstream: bool) -> list[Hop]:
    """A table that has lineage only through its columns gets theirs. This passes no gate."""
    state, edges = reader.state, reader.state.rows.edges
    near, far = (edges.end, edges.start) if upstream else (edges.start, edges.end)
    rows = np.flatnonzero(near == entity)
    rows = rows[state.edge_is_live[rows] & (edges.kind[rows] == EdgeKind.DIRECT)]
    is_port = (state.role[far[rows]] == Role.PROCESS) & (state.rolls_up_to[far[rows]] != far[rows])
    own = rows[~is_port]
    columns = (edges.start[own], edges.end[own], edges.via[own] * state.alive[edges.via[own]], own)
    hops = [Hop(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
    is_table = state.role[entity] == Role.DATASET
    if is_table or is_port.any():
        nodes = reader.state.tree.descendants(ints([entity])) if is_table else ints([entity])
        links = one_hop(reader, np.full(len(nodes), entity, np.int32), nodes, upstream=upstream)
        links = links[links.effect == Effect.DIRECT]
        known = {hop.start if upstream else hop.end for hop in hops} | {entity}
        others = state.rolls_up_to[links.other] if is_table else links.other
        pairs = {
            pair
            for pair in zip(others.tolist(), links.script.tolist(), strict=True)
            if pair[0] not in known
        }
        hops += [
            Hop(other, entity, via) if upstream else Hop(entity, other, via) for other, via in pairs
        ]
    return sorted(hops)


def hops_through(reader: CatalogReader, process: int) -> list[Hop]:
    edges = reader.state.rows.edges
    rows = np.flatnonzero(
        (edges.via == process) | (edges.start == process) | (edges.end == process)
    )
    rows = rows[reader.state.edge_is_live[rows] & (edges.kind[rows] == EdgeKind.DIRECT)]
    columns = (edges.start[rows], edges.end[rows], edges.via[rows], rows)
    return [Hop(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
