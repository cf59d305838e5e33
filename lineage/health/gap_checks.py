"""The checks of gaps, of their acceptances, and of sources that state no gaps yet."""

from collections import Counter
from dataclasses import replace

import numpy as np

from catalog.arrays import (
    NO_ROW,
    Ints,
    distinct_rows,
    distinct_rows_in_order,
    ints,
    match_rows,
    pick,
)
from catalog.entity import EntityInfo
from catalog.errors import NotFoundError, quoted
from catalog.gaps import Cause
from catalog.lazy_list import LazyList
from catalog.read.gaps.acceptances import lapsed_acceptances
from catalog.read.gaps.answers import GapInfo, describe_gaps, gap_rows_of
from catalog.read.gaps.earlier import earlier_processes
from catalog.read.gaps.index import CAUSES, gap_index_of, processes_of
from catalog.read.gaps.subjects import subjects_of
from catalog.read.reader import CatalogReader
from catalog.snapshot.rows import EdgeRows
from catalog.vocabulary import EdgeKind, Effect, Role
from catalog.words import pluralise
from lineage.flows.graphs import graph_of
from lineage.gaps.summary import gap_sentence
from lineage.health.findings import Finding, Findings, findings_about

_LONGEST_ERROR = 300
_SUBJECTS_NAMED = 10


def open_gaps(reader: CatalogReader, causes: tuple[Cause, ...]) -> Findings:
    """Find the open gaps of these causes."""
    return _gap_findings(reader, _open_rows(reader, causes))


def partial_lineage(reader: CatalogReader) -> Findings:
    """Find the gaps of partial lineage, but for those that `table_level_edges` lists."""
    rows = _open_rows(reader, (Cause.PARTIAL_LINEAGE,))
    if len(rows):
        _, listed = _table_level_edges(reader)
        rows = np.setdiff1d(rows, listed)
    return _gap_findings(reader, rows)


def table_level_edges(reader: CatalogReader) -> Findings:
    """Find the edges at datasets for which no column lineage says which columns they join."""
    edges, gap_rows = _table_level_edges(reader)

    def message(position: int, end: EntityInfo) -> str:
        return f"Its edge to {end.path} has no column lineage."

    findings = findings_about(reader, edges.start, message, others=edges.end)
    gap_rows = gap_rows[reader.can_see_ends(edges)]
    processes = pick(gap_index_of(reader.snapshot).rows.process, gap_rows, 0)

    def fetch(page: slice) -> list[Finding]:
        found = list(findings.rows[page])
        positions = np.flatnonzero(reader.visible[processes[page]])
        gaps = _describe(reader, gap_rows[page][positions])
        for position, of_gap in zip(positions.tolist(), gaps, strict=True):
            found[position] = replace(found[position], gap=of_gap.gap, subjects=of_gap.subjects)
        return found

    return Findings(LazyList(len(findings.rows), fetch), findings.hidden)


def accepted_gaps(reader: CatalogReader) -> Findings:
    return _gap_findings(reader, np.flatnonzero(gap_index_of(reader.snapshot).rows.acceptance))


def lapsed(reader: CatalogReader) -> Findings:
    """Find the acceptances whose gap has changed or gone."""
    acceptances = lapsed_acceptances(reader.snapshot)
    processes = ints([each.process for each in acceptances])
    gaps = gap_index_of(reader.snapshot).rows[gap_rows_of(reader, processes)]
    open_counts = Counter(gaps.process[gaps.acceptance == 0].tolist())

    def message(position: int, process: EntityInfo) -> str:
        reason = "" if reader.restricted else f" as {quoted(acceptances[position].reason)}"
        if not reader.state.alive[process.id]:
            return f"It is gone, but a gap in it was accepted{reason}."
        left = open_counts[process.id]
        now = f"It now has {pluralise(left, 'open gap')}." if left else "It has no open gap now."
        return f"A gap in it was accepted{reason}, but that gap has changed or gone. {now}"

    findings = findings_about(reader, processes, message, or_vanished=True)
    is_shown = reader.with_vanished().visible[processes].tolist()
    keys = [each.key for each, shown in zip(acceptances, is_shown, strict=True) if shown]

    def fetch(page: slice) -> list[Finding]:
        pairs = zip(findings.rows[page], keys[page], strict=True)
        return [replace(finding, lapsed_key=key) for finding, key in pairs]

    return Findings(LazyList(len(keys), fetch), findings.hidden)


def earlier_sources(reader: CatalogReader) -> Findings:
    """Find the sources with scripts or jobs that were read before readers stated their gaps."""
    sources = set(earlier_processes(reader).source.tolist())
    names = reader.source_names()
    messages = [
        f"{quoted(names[source])} was read by an earlier release. "
        "It stays as doubtful as it was until it is imported again."
        for source in sources
    ]
    return Findings([Finding(None, message) for message in sorted(messages)])


def gap_with_key(reader: CatalogReader, process: int, key: str) -> tuple[Finding, list[str]]:
    """One gap of a process, and the keys of its other open ones."""
    findings = _describe(reader, gap_rows_of(reader, reader.require_visible([process])))
    by_key = {finding.gap.key: finding for finding in reversed(findings) if finding.gap}
    if key not in by_key:
        raise NotFoundError("There is no such gap. Its text may have changed.")
    gaps = [finding.gap for finding in findings if finding.gap]
    return by_key[key], sorted({gap.key for gap in gaps if not gap.accepted_because} - {key})


def _open_rows(reader: CatalogReader, causes: tuple[Cause, ...]) -> Ints:
    gaps = gap_index_of(reader.snapshot).rows
    has_cause = np.isin(gaps.cause, [CAUSES.index(cause) for cause in causes])
    return np.flatnonzero(has_cause & (gaps.acceptance == 0))


def _table_level_edges(reader: CatalogReader) -> tuple[EdgeRows, Ints]:
    """The edges without column lineage, and for each the row of the gap that it makes, or NO_ROW.

    An edge is left out if that gap is accepted, or if its reader has stated the cause as a gap.
    """
    steps = graph_of(reader.snapshot).downstream
    role = reader.state.role
    edges = reader.state.rows.edges[np.unique(steps.edge[steps.effect == Effect.POSSIBLE])]
    edges = edges[(role[edges.start] == Role.DATASET) | (role[edges.end] == Role.DATASET)]
    edges = edges[(role[edges.start] != Role.FIELD) | (edges.kind != EdgeKind.FILTER)]

    index = gap_index_of(reader.snapshot)
    ends = index.wholes
    dataset = np.where(role[edges.start] == Role.PROCESS, edges.end, edges.start)
    concern = match_rows(
        [processes_of(reader.state, edges), dataset], [index.rows.process[ends.gap], ends.entity]
    )
    gap_rows = pick(ends.gap, concern, NO_ROW)
    is_stated = pick(index.rows.text, gap_rows, 0) != 0
    is_accepted = pick(index.rows.acceptance, gap_rows, 0) != 0
    listed = np.flatnonzero(~is_stated & ~is_accepted)
    first_of_pair, _ = distinct_rows(edges.start[listed], edges.end[listed])
    return edges[listed[first_of_pair]], gap_rows[listed[first_of_pair]]


def _gap_findings(reader: CatalogReader, rows: Ints) -> Findings:
    """A finding for each gap. One that two sources state alike is listed once."""
    gaps = gap_index_of(reader.snapshot).rows[rows]
    distinct, _ = distinct_rows_in_order(gaps.process, gaps.text, gaps.position)
    visible = rows[distinct[reader.visible[gaps.process[distinct]]]]
    findings = LazyList(len(visible), lambda page: _describe(reader, visible[page]))
    return Findings(findings, hidden=len(distinct) - len(visible))


def _describe(reader: CatalogReader, rows: Ints) -> list[Finding]:
    gaps = describe_gaps(reader, rows)
    subjects = subjects_of(reader, rows, _SUBJECTS_NAMED)
    return [
        Finding(gap.process, _message(reader, gap), gap=gap, subjects=of_gap)
        for gap, of_gap in zip(gaps, subjects, strict=True)
    ]


def _message(reader: CatalogReader, gap: GapInfo) -> str:
    if gap.cause != Cause.SCANNER_FAILED:
        has_place = gap.line or gap.file != gap.process.name
        return gap_sentence(vars(gap)) if has_place else gap.reason
    if error := gap.code or reader.properties([gap.process.id])[gap.process.id].error:
        return f"The scanner failed on it: {quoted(error, _LONGEST_ERROR)}"
    return "The scanner failed on it. Its message is hidden from you."
