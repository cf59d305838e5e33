"""Edges that a source missed, and those that it got wrong."""

from dataclasses import dataclass

from catalog.arrays import ints
from catalog.batch.builder import BatchBuilder, Values
from catalog.database.lock import write_lock
from catalog.errors import NotFoundError
from catalog.models import Source
from catalog.read.reader import CatalogReader
from catalog.snapshot.loader import load_snapshot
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
class _Said:
    imported: bool
    by_hand: bool
    hidden: bool


def add_edge(
    reader: CatalogReader,
    link: EdgeRef,
    editor: Editor,
    expression: str = "",
    more: Values | None = None,
) -> int | None:
    """Adding an edge that was hidden shows it again."""
    properties = {name: v for name, v in {EXPRESSION: expression, **(more or {})}.items() if v}
    with write_lock(wait=editor.wait):
        said = _said_of(reader, link)
        if said.hidden and said.imported and not properties:
            return _commit(reader, link, editor, "Showed again", retracted=True)
        return _commit(reader, link, editor, "Added", properties)


def remove_edge(
    reader: CatalogReader, link: EdgeRef, editor: Editor, reason: str = ""
) -> int | None:
    """One that a source claims is hidden, so that it stays away when the source comes again."""
    with write_lock(wait=editor.wait):
        said = _said_of(reader, link)
        if said.hidden and said.imported and not reason:
            return None
        if said.imported:
            return _commit(
                reader, link, editor, "Hid", {REASON: reason} if reason else {}, hidden=True
            )
        if not said.by_hand:
            raise NotFoundError(f"There is no {link.kind.name} edge from the one to the other.")
        return _commit(reader, link, editor, "Removed", retracted=True)


def _said_of(reader: CatalogReader, link: EdgeRef) -> _Said:
    reader.require_visible([link.start, link.end])
    # An owner says what feeds their dataset, and what it means.
    is_from_own = link.kind > EdgeKind.FILTER and reader.curatable(ints([link.start]))[0]
    reader.require_curatable([link.start if is_from_own else link.end])
    edges = load_snapshot().state.rows.edges
    edges = edges[(edges.start == link.start) & (edges.end == link.end) & (edges.kind == link.kind)]
    people = Source.objects.filter(name=Source.PEOPLE).values_list("id", flat=True).first() or 0
    own = edges.source == people
    return _Said(bool((~own).any()), bool(own.any()), bool(edges.hidden.any()))


def _commit(
    reader: CatalogReader,
    link: EdgeRef,
    editor: Editor,
    verb: str,
    properties: Values | None = None,
    *,
    hidden: bool = False,
    retracted: bool = False,
) -> int | None:
    start, end = reader.describe([link.start, link.end])
    builder = BatchBuilder()
    builder.edge(
        builder.refer(start.chain),
        builder.refer(end.chain),
        link.kind,
        properties,
        hidden=hidden,
        retracted=retracted,
    )
    return commit_edit(builder, editor, f"{verb} the edge from {start.label} to {end.label}")
