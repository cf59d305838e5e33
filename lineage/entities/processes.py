"""What a script or routine reads, writes and calls, and what calls it."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Mask, ints, zero_unless
from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.snapshot.rows import EdgeRows
from catalog.vocabulary import STATEMENT, EdgeKind, Role
from lineage.flows.code_lines import CodeLine, first_code_lines


@dataclass(frozen=True)
class Neighbour:
    """A dataset, script or routine that a process has to do with."""

    entity: EntityInfo
    columns: list[str]  # the names of those that are read, or written
    code_line: CodeLine | None  # a line that reads, writes or calls


@dataclass(frozen=True)
class Neighbours:
    rows: LazyList[Neighbour]
    hidden: int

    @property
    def total(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class ProcessLinks:
    fires_on: Neighbours
    reads: Neighbours
    writes: Neighbours
    calls: Neighbours
    called_by: Neighbours

    @property
    def by_title(self) -> dict[str, Neighbours]:
        """The lists that are not empty, under their headings."""
        lists = {
            "Fires on": self.fires_on,
            "Reads": self.reads,
            "Writes": self.writes,
            "Calls": self.calls,
            "Called by": self.called_by,
        }
        return {title: found for title, found in lists.items() if found.total or found.hidden}


def links_of(reader: CatalogReader, process: int) -> ProcessLinks | None:
    """None, unless the entity is a whole script or routine that the user sees."""
    state = reader.state
    is_whole_process = state.role[process] == Role.PROCESS and state.rolls_up_to[process] == process
    if not (is_whole_process and reader.can_see(process)):
        return None
    is_inside = state.rolls_up_to == process
    edges = state.rows.edges
    touches = is_inside[edges.start] | is_inside[edges.end] | is_inside[edges.via]
    positions = np.flatnonzero(touches & state.edge_is_live & (edges.kind <= EdgeKind.FILTER))
    # A read that ends in the process is written where it names the table, so those come first.
    positions = positions[np.argsort(~is_inside[edges.end[positions]], kind="stable")]
    edges = edges[positions]

    is_data = state.role != Role.PROCESS
    via = zero_unless(state.alive, edges.via)
    is_filter = edges.kind == EdgeKind.FILTER
    is_call = _made_by(reader, edges, "call", among=is_filter & ~is_data[edges.start])
    is_trigger = _made_by(reader, edges, "trigger", among=is_inside[edges.end])
    is_read = is_data[edges.start] & ~is_trigger
    is_write = is_data[edges.end] & ~is_call
    caller = np.where((via == 0) | _is_view(reader, edges.end), edges.end, via)
    makes_call = is_call & is_inside[np.where(via, via, edges.end)]
    is_called = is_call & is_inside[edges.start]

    def neighbours(ends: Ints, chosen: Mask) -> Neighbours:
        return _neighbours(reader, ends[chosen], positions[chosen])

    return ProcessLinks(
        fires_on=neighbours(edges.start, is_trigger),
        reads=neighbours(edges.start, is_read),
        writes=neighbours(edges.end, is_write),
        calls=neighbours(edges.start, makes_call),
        called_by=neighbours(state.rolls_up_to[caller], is_called),
    )


def _made_by(reader: CatalogReader, edges: EdgeRows, statement: str, *, among: Mask) -> Mask:
    """For each edge, whether it is among those given, and that kind of statement makes it."""
    text_ids = edges.properties[among & (edges.properties != 0)]
    texts = reader.snapshot.texts(text_ids) if len(text_ids) else {}
    fitting = [
        text_id
        for text_id, text in texts.items()
        if statement in PropertySet.from_text(text).values.get(STATEMENT, [])
    ]
    is_made_by: Mask = among & np.isin(edges.properties, fitting)
    return is_made_by


def _is_view(reader: CatalogReader, entities: Ints) -> Mask:
    type_names = reader.snapshot.type_names
    views = [type_id for type_id, name in type_names.items() if name.lower().endswith("view")]
    return np.isin(reader.state.type[reader.state.rolls_up_to[entities]], views)


def _neighbours(reader: CatalogReader, ends: Ints, positions: Ints) -> Neighbours:
    """Roll up these ends of edges. `positions` has the edge of each."""
    is_visible = reader.visible[ends]
    hidden = len(np.unique(reader.state.rolls_up_to[ends[~is_visible]]))
    ends = ends[is_visible]
    groups = reader.roll_up(ends)
    distinct, first = np.unique(groups, return_index=True)
    first_edges = positions[is_visible][first]

    def describe(page: slice) -> list[Neighbour]:
        columns = np.unique(ends[np.isin(groups, distinct[page]) & (ends != groups)])
        names: dict[int, list[str]] = {group: [] for group in distinct[page].tolist()}
        for group, name in zip(reader.roll_up(columns), reader.names(columns), strict=True):
            names[group].append(name)
        lines = first_code_lines(reader, ints(first_edges[page]))
        rows = zip(reader.describe(distinct[page]), first_edges[page].tolist(), strict=True)
        return [Neighbour(entity, names[entity.id], lines.get(edge)) for entity, edge in rows]

    return Neighbours(LazyList(len(distinct), describe), hidden)
