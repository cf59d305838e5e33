"""The stored edges behind one line of the picture."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from catalog.access.gate import View
from catalog.arrays import NO_ROW, Ints, ints, mask_of
from catalog.batch.properties import decode
from catalog.database.bulk import among
from catalog.entities.describe import HIDDEN, EntityInfo, describe_by_id
from catalog.entities.facts import Facts
from catalog.models import Edge
from catalog.vocabulary import EdgeKind
from lineage.details import sees_all_it_joins
from lineage.graph.between import steps_between
from lineage.graphs import graph_of
from lineage.terms import meanings_of


@dataclass(frozen=True)
class EdgeInfo:
    id: int
    start: EntityInfo
    end: EntityInfo
    kind: str
    process: EntityInfo | None
    facts: Facts
    source: str
    since: int
    since_time: datetime
    is_hidden: bool


def edges_behind(view: View, start: int, end: int, via: int | None = None) -> Ints:
    """Rows of the ledger: those with properties first, since expressions are among them."""
    state, edges = view.state, view.state.ledger.edges
    ends = [ints([view.require(entity)]) for entity in (start, end)]
    meant = [meanings_of(view, entity) for entity in ends]
    joins_terms = any(map(len, meant))
    starts, stops = (view.with_below(np.append(*pair)) for pair in zip(ends, meant, strict=True))
    steps = steps_between(graph_of(view.snapshot), starts, stops, one_hop=not joins_terms)
    rows = np.unique(steps.edge[steps.edge != NO_ROW])
    rows = rows[view.visible[edges.start[rows]] & view.visible[edges.end[rows]]]
    if via:
        touched = state.unit[[edges.start[rows], edges.end[rows], edges.via[rows]]]
        rows = rows[(touched == view.require(via)).any(axis=0)]
    return ints(rows[np.lexsort((edges.properties[rows] == 0, edges.kind[rows]))])


def edges_at(view: View, entity: int) -> tuple[Ints, int]:
    """Ledger rows with an end in the entity, those that hide an edge first; and how many more."""
    state, edges = view.state, view.state.ledger.edges
    inside = mask_of(view.with_below(ints([view.require(entity)])), len(view.visible))
    rows = np.flatnonzero(inside[edges.start] | inside[edges.end] | inside[edges.via])
    rows = rows[
        state.counted[rows]
        | (edges.hidden[rows] == 1) & state.alive[edges.start[rows]] & state.alive[edges.end[rows]]
    ]
    shown = rows[view.visible[edges.start[rows]] & view.visible[edges.end[rows]]]
    order = np.lexsort(
        (edges.end[shown], inside[edges.start[shown]], edges.kind[shown], 1 - edges.hidden[shown])
    )
    return ints(shown[order]), len(rows) - len(shown)


def describe_edges(view: View, rows: Ints) -> list[EdgeInfo]:
    edges = view.state.ledger.edges[rows]
    stored = Edge.objects.filter(id__in=among(edges.id)).select_related(
        "source", "since", "properties"
    )
    by_id = {edge.id: edge for edge in stored}
    known = describe_by_id(view, np.concatenate([edges.start, edges.end, edges.via]))
    may_read = {
        entity: sees_all_it_joins(view, entity)
        for entity in np.unique(view.state.unit[edges.end]).tolist()
    }
    found = []
    for edge in map(by_id.__getitem__, edges.id.tolist()):
        start, end, via = known[edge.start_id], known[edge.end_id], known[edge.via_id or 0]
        processes = [e.unit for e in (via, end, start) if e.role == "process" and e is not HIDDEN]
        readable = edge.properties and may_read[view.state.unit[edge.end_id]]
        found.append(
            EdgeInfo(
                id=edge.id,
                start=start,
                end=end,
                kind=EdgeKind(edge.kind).name,
                process=processes[0] if processes else None,
                facts=Facts(decode(edge.properties.value) if readable else {}),
                source="" if view.restricted else edge.source.name,
                since=edge.since.id,
                since_time=edge.since.made_at,
                is_hidden=edge.hidden,
            )
        )
    return found
