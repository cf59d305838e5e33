"""Checks of the lineage itself."""

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Groups, Ints, distinct_rows, ints
from catalog.entities.describe import describe
from catalog.models import Source
from catalog.vocabulary import EdgeKind, Role
from catalog.words import listed
from lineage.graph.cycles import cycles_in
from lineage.graph.steps import Effect
from lineage.graphs import flows_of, graph_of
from lineage.health.coverage import with_lineage
from lineage.health.findings import Finding, Findings

_NAMED_IN_CYCLE = 6


def orphans(view: View) -> Findings:
    state = view.state
    alone = np.flatnonzero(state.alive & (state.role == Role.DATASET) & ~with_lineage(state))
    return Findings.about(view, lambda dataset: "No lineage was collected for it.", alone)


def dangling_edges(view: View) -> Findings:
    edges, alive = view.state.ledger.edges, view.state.alive
    edges = edges[~(alive[edges.start] & alive[edges.end]) & (edges.hidden == 0)]
    gone, other = np.where(alive[edges.start], [edges.end, edges.start], [edges.start, edges.end])
    names = {} if view.restricted else dict(Source.objects.values_list("id", "name"))
    return Findings.about(
        view.with_vanished(),
        lambda _, far, source: (
            f"It is gone, but {names.get(source, 'a source')} still links it with {far.path}."
        ),
        gone,
        other,
        extra=edges.source,
    )


def duplicate_edges(view: View) -> Findings:
    """Two jobs that each make the same edge are two edges."""
    edges = view.state.ledger.edges[view.state.counted]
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
        return "" if view.restricted else f", by {listed(sources)}"

    return Findings.about(
        view,
        lambda _, end, group: f"Its edge to {end.path} is recorded more than once{by_whom(group)}.",
        edges.start[first[twice]],
        edges.end[first[twice]],
        extra=twice,
    )


def table_level_edges(view: View) -> Findings:
    steps, role = graph_of(view.snapshot).downstream, view.state.role
    edges = view.state.ledger.edges[np.unique(steps.edge[steps.effect == Effect.POSSIBLE])]
    edges = edges[(role[edges.start] == Role.DATASET) | (role[edges.end] == Role.DATASET)]
    edges = edges[(role[edges.start] != Role.FIELD) | (edges.kind != EdgeKind.FILTER)]
    edges = edges[distinct_rows(edges.start, edges.end)[0]]
    return Findings.about(
        view,
        lambda _, end: f"Its edge to {end.path} has no column lineage.",
        edges.start,
        edges.end,
    )


def cycles(view: View) -> Findings:
    """A loop inside one script is that script's own affair."""
    flows, role = flows_of(view.state), view.state.role
    found = [
        members[role[members] != Role.PROCESS]
        for members in cycles_in(flows.start, flows.end, len(role))
    ]
    found = [members for members in found if view.visible[members].any()]

    def finding(members: Ints) -> Finding:
        first, *others = describe(view, members[view.visible[members]][:_NAMED_IN_CYCLE])
        more = len(members) - 1 - len(others)
        through = listed([other.label for other in others] + [f"{more:,} more"] * bool(more))
        return Finding(
            first, f"It feeds itself through {through}." if through else "It feeds itself."
        )

    return Findings(len(found), lambda page: list(map(finding, found[page])))
