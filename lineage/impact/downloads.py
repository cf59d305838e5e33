"""Writes an impact answer as a file, with every row."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, starmap

import numpy as np

from catalog.arrays import mask_of
from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.snapshot.rows import EdgeRows
from catalog.vocabulary import EdgeKind
from lineage.gaps.sheet import gap_sheet, notes_on
from lineage.gaps.summary import gap_sentence
from lineage.graph.closure import Reached
from lineage.impact.answer import Impact, ImpactRow
from lineage.impact.serializers import ImpactPageSerializer
from lineage.serializers import serialize
from lineage.spreadsheets import XLSX, Cell, csv_text, workbook, xml_text
from lineage.tags.entity_tags import EntityTags, entity_tags_of

TableRow = tuple[Cell, ...]

_HEADER = (
    "path",
    "name",
    "type",
    "role",
    "provider",
    "effect",
    "hops",
    "reached_from",
    "id",
    "tags",
)


def _table_blocks(impact: Impact) -> Iterator[list[TableRow]]:
    """The header, the rows a block at a time, and last a note of what is hidden."""
    yield [_HEADER]
    entity_tags = entity_tags_of(impact.reader)
    reached = impact.reached
    rows = LazyList(len(reached), lambda page: _table_rows(impact, reached[page], entity_tags))
    yield from rows.blocks()
    empty_cells = [None] * (len(_HEADER) - 1)
    if impact.hidden:
        yield [(f"{impact.hidden} more that you may not see", *empty_cells)]
    if impact.start_is_partly_hidden:
        yield [("Part of what you asked about is hidden from you, and left out", *empty_cells)]


def _table_rows(impact: Impact, reached: Reached, entity_tags: EntityTags) -> list[TableRow]:
    tags = entity_tags.held_by(reached.entity)
    return [
        (
            row.entity.path,
            row.entity.name,
            row.entity.type,
            row.entity.role,
            row.entity.parts[0],
            row.effect,
            row.hops,
            before.path,
            row.entity.id,
            "; ".join(map(str, tags[row.entity.id])),
        )
        for row, before in zip(impact.rows(reached), impact.reached_from(reached), strict=True)
    ]


def _unknowns(impact: Impact) -> list[tuple[EntityInfo | None, str]]:
    """Each reason why the answer may not be all, with the entity that it is about."""
    unknowns: list[tuple[EntityInfo | None, str]] = [
        (gap.process, gap_sentence(vars(gap))) for gap in impact.gaps.rows
    ]
    unknowns += [(None, note) for note in notes_on(impact.gaps)]
    return unknowns + [(None, note) for note in _lineage_notes(impact)]


def _lineage_notes(impact: Impact) -> list[str]:
    """A note on each member of a basket that has no lineage."""
    members = impact.without_lineage if len(impact.question.entities) > 1 else []
    return [f"No lineage was collected for {member.path}." for member in members]


def _gap_row(process: EntityInfo | None, sentence: str) -> TableRow:
    """A gap in the columns of the entities, so that a program that reads those can read it."""
    if process is None:
        return ("", "", "", "", "", "gap", 0, sentence, 0, "")
    names = (process.path, process.name, process.type, process.role, process.parts[0])
    return (*names, "gap", 0, sentence, process.id, "")


def write_csv(impact: Impact) -> Iterator[bytes]:
    gap_rows = list(starmap(_gap_row, _unknowns(impact)))
    return (text.encode() for text in csv_text(chain(_table_blocks(impact), [gap_rows])))


def _write_csv_for_spreadsheets(impact: Impact) -> Iterator[bytes]:
    yield "\ufeff".encode()  # tells a spreadsheet that the file is UTF-8
    yield from write_csv(impact)


def _write_xlsx(impact: Impact) -> Iterator[bytes]:
    sheets: dict[str, Iterable[TableRow]] = {"Impact": chain.from_iterable(_table_blocks(impact))}
    if failures := impact.lazy_failures():
        rows = ((each.entity.path, each.entity.type, each.why, each.line) for each in failures)
        sheets["Will fail"] = chain([("path", "type", "why", "line")], rows)
    gaps = gap_sheet(impact.gaps) + [(note,) for note in _lineage_notes(impact)]
    if gaps[1:]:
        sheets["Gaps"] = gaps
    yield workbook(sheets)


def _write_json(impact: Impact) -> Iterator[bytes]:
    answer = serialize(ImpactPageSerializer, impact.results())
    yield json.dumps(answer, ensure_ascii=False).encode()


def _write_graphml(impact: Impact) -> Iterator[bytes]:
    """Write the rows, the starts that they join (at 0 hops), and the stored flows among these."""
    import networkx as nx

    reader = impact.reader
    edges = _flows_to_rows(impact)
    starts = np.intersect1d(impact.starts, np.append(edges.start, edges.end))
    start_rows = [ImpactRow(start, "start", 0) for start in reader.describe(starts)]

    graph: nx.MultiDiGraph[int] = nx.MultiDiGraph(revision=reader.revision, hidden=impact.hidden)
    if unknowns := _unknowns(impact):
        graph.graph["gaps"] = xml_text("\n".join(sentence for _, sentence in unknowns))
    for row in [*start_rows, *impact.rows(impact.reached)]:
        graph.add_node(
            row.entity.id,
            hops=row.hops,
            label=xml_text(row.entity.name),
            path=xml_text(row.entity.path),
            type=xml_text(row.entity.type),
            effect=row.effect,
        )
    flows = set(zip(edges.start.tolist(), edges.end.tolist(), edges.kind.tolist(), strict=True))
    for number, (start, end, kind) in enumerate(sorted(flows)):
        graph.add_edge(start, end, number, kind=EdgeKind(kind).name)
    file = io.BytesIO()
    nx.write_graphml(graph, file)
    yield file.getvalue()


def _flows_to_rows(impact: Impact) -> EdgeRows:
    """The stored flows that lead to a row from a start or from another row."""
    state = impact.reader.state
    edges = state.rows.edges
    is_row = mask_of(impact.reached.entity, len(state.alive))
    is_node = is_row | mask_of(impact.starts, len(state.alive))
    near_end = edges.end if impact.question.upstream else edges.start
    far_end = edges.start if impact.question.upstream else edges.end
    is_flow = state.edge_is_live & (edges.kind <= EdgeKind.FILTER)
    return edges[is_flow & is_node[near_end] & is_row[far_end]]


@dataclass(frozen=True)
class Download:
    title: str
    content_type: str
    write: Callable[[Impact], Iterator[bytes]]


DOWNLOADS = {
    "csv": Download("CSV", "text/csv; charset=utf-8", _write_csv_for_spreadsheets),
    "xlsx": Download("Excel (XLSX)", XLSX, _write_xlsx),
    "json": Download("JSON", "application/json", _write_json),
    "graphml": Download("GraphML", "application/graphml+xml", _write_graphml),
}
