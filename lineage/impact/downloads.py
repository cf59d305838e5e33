"""An impact answer as a file, with every row."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from catalog.arrays import ints, mask_of
from catalog.vocabulary import EdgeKind
from lineage.impact.answer import Impact
from lineage.spreadsheets import XLSX, Cell, csv_text, workbook, xml_text
from lineage.tags.entity_tags import entity_tags_of

HEADER = (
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


def table_blocks(impact: Impact) -> Iterator[list[tuple[Cell, ...]]]:
    yield [HEADER]
    tagging = entity_tags_of(impact.reader)
    for page in impact.pages():
        marks, block = tagging.marks(page.entity), list[tuple[Cell, ...]]()
        for row, before in zip(impact.rows(page), impact.reached_from(page), strict=True):
            entity = row.entity
            what = (entity.path, entity.name, entity.type, entity.role, entity.parts[0])
            tags = "; ".join(map(str, marks[entity.id]))
            block.append((*what, row.effect, row.hops, before.path, entity.id, tags))
        yield block
    if impact.hidden:
        yield [(f"{impact.hidden} more that you may not see", *[None] * (len(HEADER) - 1))]


def as_csv(impact: Impact) -> Iterator[bytes]:
    return (text.encode() for text in csv_text(table_blocks(impact)))


def _as_csv_for_spreadsheets(impact: Impact) -> Iterator[bytes]:
    yield "\ufeff".encode()  # tells a spreadsheet that the file is UTF-8
    yield from as_csv(impact)


def _as_xlsx(impact: Impact) -> Iterator[bytes]:
    yield workbook({"Impact": chain.from_iterable(table_blocks(impact))})


def _as_json(impact: Impact) -> Iterator[bytes]:
    yield json.dumps(impact.as_json(impact.reached), ensure_ascii=False).encode()


def _as_graphml(impact: Impact) -> Iterator[bytes]:
    """The rows, the starts that they join (at 0 hops), and the stored flows among these."""
    import networkx as nx

    reader = impact.reader
    graph: nx.MultiDiGraph[int] = nx.MultiDiGraph(revision=reader.revision, hidden=impact.hidden)
    edges, size = reader.state.rows.edges, len(reader.visible)
    is_row = mask_of(impact.reached.entity, size)
    known = is_row | mask_of(impact.starts, size)
    far_end = edges.start if impact.question.upstream else edges.end
    edges = edges[
        reader.state.edge_is_live
        & (edges.kind <= EdgeKind.FILTER)
        & known[edges.start]
        & known[edges.end]
        & is_row[far_end]
    ]
    starts = np.intersect1d(impact.starts, np.append(edges.start, edges.end))
    nodes = [(row.entity, row.effect, row.hops) for row in impact.rows(impact.reached)]
    for entity, effect, hops in [
        *((start, "start", 0) for start in reader.describe(ints(starts))),
        *nodes,
    ]:
        texts = {"label": entity.name, "path": entity.path, "type": entity.type, "effect": effect}
        graph.add_node(entity.id, hops=hops, **{key: xml_text(text) for key, text in texts.items()})
    flows = set(zip(edges.start.tolist(), edges.end.tolist(), edges.kind.tolist(), strict=True))
    for number, (start, end, kind) in enumerate(sorted(flows)):
        graph.add_edge(start, end, number, kind=EdgeKind(kind).name)
    file = io.BytesIO()
    nx.write_graphml(graph, file)
    yield file.getvalue()


@dataclass(frozen=True)
class Download:
    title: str
    content_type: str
    write: Callable[[Impact], Iterator[bytes]]


DOWNLOADS = {
    "csv": Download("CSV", "text/csv; charset=utf-8", _as_csv_for_spreadsheets),
    "xlsx": Download("Excel (XLSX)", XLSX, _as_xlsx),
    "json": Download("JSON", "application/json", _as_json),
    "graphml": Download("GraphML", "application/graphml+xml", _as_graphml),
}
