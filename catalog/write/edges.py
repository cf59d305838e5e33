"""Adds by hand the edges that a source missed, and hides those that it got wrong."""

from dataclasses import dataclass

from catalog.batch.builder import BatchBuilder, Values
from catalog.database.lock import write_lock
from catalog.errors import NotFoundError
from catalog.models import Source
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EXPRESSION, EdgeKind
from catalog.write.editor import Editor
from catalog.write.edits import commit_edit

REASON = "reason"


@dataclass(frozen=True)
class EdgeRef:
    start: int
    end: int
    kind: EdgeKind = EdgeKind.DIRECT


@dataclass(frozen=True)
class _EdgeStatus:
    """Who has stored an edge."""

    is_imported: bool
    is_by_hand: bool
    is_hidden: bool


def add_edge(
    reader: CatalogReader,
    edge: EdgeRef,
    editor: Editor,
    expression: str = "",
    more: Values | None = None,
) -> int | None:
    """Add an edge, or show a hidden one again, and return the revision. `more` are properties."""
    given = {EXPRESSION: expression, **(more or {})}
    properties = {name: values for name, values in given.items() if values}
    with write_lock(wait=editor.wait):
        _require_curatable(reader, edge)
        status = _status_of(reader, edge)
        if status.is_hidden and status.is_imported and not properties:
            return _commit_edge(reader, edge, editor, "Showed again", retracted=True)
        return _commit_edge(reader, edge, editor, "Added", properties)


def remove_edge(
    reader: CatalogReader, edge: EdgeRef, editor: Editor, reason: str = ""
) -> int | None:
    """Remove an edge and return the revision. An imported one is hidden, so that it stays away."""
    with write_lock(wait=editor.wait):
        _require_curatable(reader, edge)
        status = _status_of(reader, edge)
        if status.is_hidden and status.is_imported and not reason:
            return None
        if status.is_imported:
            properties = {REASON: reason} if reason else {}
            return _commit_edge(reader, edge, editor, "Hid", properties, hidden=True)
        if not status.is_by_hand:
            raise NotFoundError(f"There is no {edge.kind.name} edge from the one to the other.")
        return _commit_edge(reader, edge, editor, "Removed", retracted=True)


def _require_curatable(reader: CatalogReader, edge: EdgeRef) -> None:
    """Raise unless the user may curate the end of a flow, or either end of any other edge."""
    reader.require_visible([edge.start, edge.end])
    is_flow = edge.kind <= EdgeKind.FILTER
    if is_flow or not reader.curatable([edge.start])[0]:
        reader.require_curatable([edge.end])


def _status_of(reader: CatalogReader, edge: EdgeRef) -> _EdgeStatus:
    edges = reader.latest().state.rows.edges
    stored = edges[
        (edges.start == edge.start) & (edges.end == edge.end) & (edges.kind == edge.kind)
    ]
    people = Source.objects.filter(name=Source.PEOPLE).values_list("id", flat=True).first() or 0
    is_by_hand = stored.source == people
    return _EdgeStatus(
        is_imported=not is_by_hand.all(),
        is_by_hand=bool(is_by_hand.any()),
        is_hidden=bool(stored.hidden.any()),
    )


def _commit_edge(
    reader: CatalogReader,
    edge: EdgeRef,
    editor: Editor,
    verb: str,
    properties: Values | None = None,
    *,
    hidden: bool = False,
    retracted: bool = False,
) -> int | None:
    start, end = reader.describe([edge.start, edge.end])
    builder = BatchBuilder()
    builder.edge(
        builder.refer(start.chain),
        builder.refer(end.chain),
        edge.kind,
        properties,
        hidden=hidden,
        retracted=retracted,
    )
    return commit_edit(builder, editor, f"{verb} the edge from {start.label} to {end.label}")
