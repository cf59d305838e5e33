"""Checks of the lineage itself."""

import numpy as np

from catalog.arrays import Groups, Ints, distinct_rows, ints
from catalog.models import Source
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EdgeKind, Effect, Role
from catalog.words import join_phrases
from lineage.flows.graphs import flows_of, graph_of
from lineage.graph.cycles import cycles_in
from lineage.health.coverage import with_lineage
from lineage.health.findings import Finding, Findings

_NAMED_IN_CYCLE = 6


def orphans(reader: CatalogReader) -> Findings:
    state = reader.state
    alone = np.flatnonzero(state.alive & (state.role == Role.DATASET) & ~with_lineage(state))
    return Findings.about(reader, lambda dataset: "No lineage was collected for it.", alone)


def dangling_edges(reader: CatalogReader) -> Findings:
    edges, alive = reader.state.rows.edges, reader.state.alive
    edges = edges[~(alive[edges.start] & alive[edges.end]) & (edges.hidden == 0)]
    gone, other = np.where(alive[edges.start], [edges.end, edges.start], [edges.start, edges.end])
    names = {} if reader.restricted else dict(Source.objects.values_list("id", "name"))
    return Findings.about(
        reader.with_vanished(),
        lambda _, far, source: (
            f"It is gone, but {names.get(source, 'a source')} still links it with {far.path}."
        ),
        gone,
        other,
        extra=edges.source,
    )


def duplicate_edges(reader: CatalogReader) -> Findings:
    """Two jobs that each make the same edge are two edges."""
    edges = reader.state.rows.edges[reader.state.edge_is_live]
    _, pair = distinct_rows(edges.start, edges.end, edges.kind)
    edges = edges[np.bincount(pair)[pair] > 1]
    first, pair = distinct_rows(edges.start, edges.end, edges.kind)
    _, way = distinct_rows(pair, edges.via)
    twice = np.unique(pair[(np.bincount(way)[way] > 1) | (edges.via == 0)])
    rows, names = Groups.by(pair, len(first)), dict(Source.objects.values_list("id", "name"))

    def by_whom(group: int) -> str:
        sources = sorted(
            {names[source] for source in edges.source[rows.of(ints([group]))].tolist()}
        )
        return "" if reader.restricted else f", by {join_phrases(sources)}"

    return Findings.about(
        reader,
        lambda _, end, group: f"Its edge to {end.path} is recorded more than once{by_whom(group)}.",
        edges.start[first[twice]],
        edges.end[first[twice]],
        extra=twice,
    )


def table_level_edges(reader: CatalogReader) -> Findings:
    steps, role = graph_of(reader.snapshot).downstream, reader.state.role
    edges = reader.state.rows.edges[np.unique(steps.edge[steps.effect == Effect.POSSIBLE])]
    edges = edges[(role[edges.start] == Role.DATASET) | (role[edges.end] == Role.DATASET)]
    edges = edges[(role[edges.start] != Role.FIELD) | (edges.kind != EdgeKind.FILTER)]
    edges = edges[distinct_rows(edges.start, edges.end)[0]]
    return Findings.about(
        reader,
        lambda _, end: f"Its edge to {end.path} has no column lineage.",
        edges.start,
        edges.end,
    )


def cycles(reader: CatalogReader) -> Findings:
    """A loop inside one script is that script's own affair."""
    flows, role = flows_of(reader.state), reader.state.role
    found = [
        members[role[members] != Role.PROCESS]
        for members in cycles_in(flows.start, flows.end, len(role))
    ]
    found = [members for members in found if reader.visible[members].any()]

    def finding(members: Ints) -> Finding:
        first, *others = reader.describe(members[reader.visible[members]][:_NAMED_IN_CYCLE])
        more = len(members) - 1 - len(others)
        through = join_phrases([other.label for other in others] + [f"{more:,} more"] * bool(more))
        return Finding(
            first, f"It feeds itself through {through}." if through else "It feeds itself."
        )

    return Findings(len(found), lambda page: list(map(finding, found[page])))
