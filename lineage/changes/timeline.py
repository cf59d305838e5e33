"""The history of one entity: its own claims, its columns', and their edges and tags."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from catalog.access.gate import View
from catalog.arrays import ints, mask_of
from catalog.batch.properties import decode
from catalog.database.bulk import among, read_columns
from catalog.entities.describe import describe_by_id
from catalog.errors import quoted
from catalog.history.models import OPEN
from catalog.models import Assignment, Block, Claim, Edge, Redirect, Revision
from catalog.vocabulary import SOURCE_CODE, EdgeKind, Role, Strength

_MOST_LINES = 12
_MOST_READ = 200  # rows of one table in one revision


@dataclass(frozen=True)
class Event:
    revision: Revision
    source: str  # empty for a restricted reader
    lines: list[str]
    is_cut: bool

    def as_json(self) -> dict[str, Any]:
        return {
            "revision": self.revision.id,
            "time": self.revision.made_at.isoformat(timespec="seconds"),
            "author": self.revision.author,
            "source": self.source,
            "changes": self.lines,
            "more": self.is_cut,
        }


class Timeline:
    def __init__(self, view: View, entity: int) -> None:
        self._view = past = view.with_vanished()
        self._entity, state = past.require(entity), view.state
        is_container = state.role[entity] == Role.CONTAINER
        below = past.children(entity) if is_container else past.with_below(ints([entity]))
        inside = np.union1d(below, [entity])
        self._inside = inside[past.visible[inside]]
        self._touched = self._rows_by_revision()
        self.revisions = sorted(
            (n for n in self._touched if n <= view.snapshot.revision), reverse=True
        )

    def _rows_by_revision(self) -> dict[int, dict[Any, list[int]]]:
        inside, ledger, visible = among(self._inside), self._view.state.ledger, self._view.visible
        is_inside = mask_of(self._inside, len(visible))
        standing = ledger.edges.id[is_inside[ledger.edges.start] | is_inside[ledger.edges.end]]
        ended = Edge.objects.filter(~OPEN, Q(start__in=inside) | Q(end__in=inside))
        merged = Redirect.objects.filter(Q(old=self._entity) | Q(new=self._entity))
        tables: list[tuple[QuerySet[Any], tuple[str, ...]]] = [
            (merged, ("old", "new")),
            (Claim.objects.filter(entity__in=inside), ()),
            (Assignment.objects.filter(entity__in=inside), ()),
            (Block.objects.filter(entity__in=inside), ()),
            (Edge.objects.filter(OPEN, id__in=among(standing)), ("start", "end")),
            (ended, ("start", "end")),
        ]
        touched: dict[int, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        for rows, ends in tables:
            ids, since, until, *others = read_columns(rows, "id", "since", "until", *ends)
            shown = np.ones(len(ids), np.bool_)
            for other in others:
                shown &= np.append(visible, False)[np.minimum(other, len(visible))]
            for revisions in (since[shown], until[shown]):
                for row, revision in zip(ids[shown].tolist(), revisions.tolist(), strict=True):
                    if revision:
                        touched[revision][rows.model].append(row)
        return touched

    def events(self, page: slice) -> list[Event]:
        stored = Revision.objects.select_related("source").in_bulk(self.revisions[page])
        found = []
        for revision in map(stored.__getitem__, self.revisions[page]):
            tables = self._touched[revision.id]
            lines = list(dict.fromkeys(self._lines(revision.id, tables)))
            is_cut = len(lines) > _MOST_LINES or any(
                len(ids) > _MOST_READ for ids in tables.values()
            )
            source = "" if self._view.restricted else revision.source.name
            found.append(Event(revision, source, lines[:_MOST_LINES], is_cut))
        return found

    def _lines(self, revision: int, tables: dict[Any, list[int]]) -> Iterator[str]:
        for model, ids in tables.items():
            places = {Redirect: ("old", "new"), Edge: ("start", "end")}.get(model, ("entity",))
            related = {Claim: ("type", "properties"), Assignment: ("tag",), Block: ("tag",)}
            rows = model.objects.filter(id__in=ids[: _MOST_READ * 50]).order_by(*places, "id")
            rows = rows.select_related(*related.get(model, ("since",)))[:_MOST_READ]
            pairs: dict[tuple[Any, ...], list[Any]] = defaultdict(lambda: [None, None])
            for row in rows:
                key = [getattr(row, f"{place}_id") for place in places]
                more = [getattr(row, name, None) for name in ("source_id", "kind", "tag_id")]
                pairs[*key, *more][row.since_id == revision] = row
            known = describe_by_id(self._view, [e for key in pairs for e in key[: len(places)]])
            for key_, (before, after) in pairs.items():
                ends = [known[entity] for entity in key_[: len(places)]]
                yield from _WORDING[model](
                    before, after, *(e.path if model is Redirect else e.label for e in ends)
                )


def _of_claim(before: Claim | None, after: Claim | None, name: str) -> Iterator[str]:
    was, now = (bool(claim and claim.strength > Strength.ANNOTATES) for claim in (before, after))
    if was != now:
        yield f"Added {name}, a {after.type}" if after and now else f"Dropped {name}"
        return
    if before and after and before.type_id != after.type_id:
        yield f"{name} changed from {before.type} to {after.type}"
    old, new = (decode(c.properties.value) if c and c.properties else {} for c in (before, after))
    for key in sorted(old.keys() | new.keys()):
        if old.get(key) != new.get(key):
            earlier, later = (
                quoted(", ".join(values[key])) if key in values else "nothing"
                for values in (old, new)
            )
            yield f"The {key} of {name} changed" + (
                f" from {earlier} to {later}" if key != SOURCE_CODE else ""
            )


def _of_edge(before: Edge | None, after: Edge | None, start: str, end: str) -> Iterator[str]:
    if edge := after or before:
        if after and after.hidden:
            verb = "Hid"
        elif before and before.hidden:
            verb = "Showed again"
        else:
            verb = "Changed" if before and after else "Added" if after else "Dropped"
        yield f"{verb} the {EdgeKind(edge.kind).name} edge from {start} to {end}"


def _of_assignment(before: Assignment | None, after: Assignment | None, name: str) -> Iterator[str]:
    if row := after or before:
        yield f"Put {row.tag} on {name}" if after else f"Took {row.tag} off {name}"


def _of_block(before: Block | None, after: Block | None, name: str) -> Iterator[str]:
    if row := after or before:
        yield f"{'Blocked' if after else 'Lifted the block of'} {row.tag or 'every tag'} at {name}"


def _of_redirect(
    before: Redirect | None, after: Redirect | None, old: str, new: str
) -> Iterator[str]:
    yield f"{old} became {new}" if after else f"{old} is no longer another name of {new}"


_WORDING: dict[Any, Any] = {
    Claim: _of_claim,
    Edge: _of_edge,
    Assignment: _of_assignment,
    Block: _of_block,
    Redirect: _of_redirect,
}
