"""Taking a revision back, as a new revision."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import Q

from catalog.arrays import Ints, ints, rows_among
from catalog.database.bulk import among, read_columns, read_rows
from catalog.database.lock import write_lock
from catalog.errors import ConflictError, HeadwaterError, NotFoundError, quoted
from catalog.models import Assignment, Block, Claim, Edge, Redirect, Revision, Tag
from catalog.models.history import OPEN, Versioned
from catalog.read.tags import TagTree
from catalog.snapshot.loader import load_snapshot
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.rows import ClaimRows, EdgeRows
from catalog.snapshot.state import State
from catalog.vocabulary import Strength
from catalog.words import join_phrases
from catalog.write.commit import CommitResult
from catalog.write.counts import Counts
from catalog.write.difference import Difference, R, compare
from catalog.write.editor import Editor
from catalog.write.revision import Plan, RevisionMeta, write_revision

Mark = Assignment | Block


class UndoConflictError(ConflictError):
    def __init__(self, number: int, later: Iterable[int]) -> None:
        self.later = sorted(later)
        if len(self.later) == 1:
            cause = f"revision {self.later[0]} has since changed the same things. Undo that first."
        else:
            numbers = join_phrases([str(revision) for revision in self.later])
            cause = f"revisions {numbers} have since changed the same things. Undo those first."
        super().__init__(f"Revision {number} cannot be undone: {cause}")


def undo(number: int, editor: Editor) -> CommitResult:
    with write_lock(wait=editor.wait):
        undone = Revision.objects.filter(id=number).first()
        if undone is None:
            raise NotFoundError(f"There is no revision {number}.")
        state, reversal = load_snapshot().state, _Reversal(number)
        plan = Plan(
            reversal.of_rows(Claim, state.rows.claims),
            reversal.of_rows(Edge, state.rows.edges),
            reversal.of_rows(Redirect, Redirects.load().rows),
        )
        marks = {model: reversal.of_marks(model) for model in (Assignment, Block)}
        reversal.check_what_builds_on(plan, state)
        reversal.check_places(plan, [row for _, restored in marks.values() for row in restored])
        if reversal.conflicts:
            raise _refusal(number, reversal.conflicts)
        ended, restored = (sum(len(pair[side]) for pair in marks.values()) for side in (0, 1))
        if not (_revive_tags(number) or plan or ended or restored):
            raise HeadwaterError(f"Revision {number} left nothing to undo.")
        tags = Counts(added=restored, removed=ended) if ended or restored else None
        stamp = RevisionMeta(
            undone.source, editor.name, f"Undid revision {number}", undoes=number, tags=tags
        )
        revision, _ = write_revision(plan, stamp)
        for model, (ending, starting) in marks.items():
            model.objects.filter(id__in=among(ints([row.id for row in ending]))).update(
                until=revision
            )
            model.begin(revision, starting)
    return CommitResult(revision.id, plan.change)


def _refusal(number: int, conflicts: set[int]) -> ConflictError:
    last = Revision.objects.get(id=max(conflicts))
    if last.undoes_id == number:
        return ConflictError(f"Revision {number} was already undone, by revision {last.id}.")
    return UndoConflictError(number, conflicts)


def _revive_tags(number: int) -> int:
    deleted, tags = Tag.objects.filter(deleted_in=number), TagTree.load()
    for tag in deleted:
        if tags.find(tag.name):
            raise ConflictError(f"There is a new tag {quoted(tag.name)}. Rename it first.")
    return deleted.update(deleted_in=None)


@dataclass(frozen=True)
class _Reversal:
    """A row can go back only if it stands as the revision left it."""

    number: int
    conflicts: set[int] = field(default_factory=set)

    def of_rows(self, model: type[Versioned], standing: R) -> Difference[R]:
        table, shape = model._default_manager, type(standing)
        started = read_rows(table.filter(since=self.number), shape)
        ended = read_rows(table.filter(until=self.number), shape)
        current = standing[rows_among(standing.key(), shape.joined([started, ended]).key())]
        if drift := compare(started, current):
            self._blame(model, shape.joined([drift.starting, drift.removed]))
        return compare(current, ended)

    def of_marks(self, model: type[Mark]) -> tuple[list[Mark], list[Mark]]:
        """Those to end, and those to start again."""
        started: dict[object, Mark] = {
            row.key(): row for row in model.objects.filter(since=self.number)
        }
        ended: list[Mark] = list(model.objects.filter(until=self.number))
        keys = {*started, *(row.key() for row in ended)}
        entities = among(ints([row.entity_id for row in (*started.values(), *ended)]))
        rows = [row for row in model.objects.filter(entity__in=entities) if row.key() in keys]
        current: dict[object, Mark] = {row.key(): row for row in rows if row.until_id is None}
        for row in rows:
            if _content(started.get(row.key())) != _content(current.get(row.key())):
                self._note([row.since_id, row.until_id or 0])
        return list(current.values()), ended

    def check_what_builds_on(self, plan: Plan, state: State) -> None:
        """A source's columns and edges need the tables and ends that it declared for them."""
        claims, edges, parent = state.rows.claims, state.rows.edges, state.tree.parent
        lapsing = plan.claims.removed[plan.claims.removed.strength > Strength.ANNOTATES]
        claims = claims[
            ~np.isin(claims.id, plan.claims.ending) & (claims.strength > Strength.ANNOTATES)
        ]
        edges = edges[~np.isin(edges.id, plan.edges.ending)]
        self._blame(
            Claim, claims[rows_among([claims.source, parent[claims.entity]], lapsing.key())]
        )
        for end in (edges.start, edges.end):
            self._blame(Edge, edges[rows_among([edges.source, end], lapsing.key())])

        dropped = Claim.objects.filter(until__gt=self.number, strength__gt=Strength.ANNOTATES)
        gone = read_rows(dropped, ClaimRows)
        gone = gone[~rows_among(gone.key(), state.rows.claims.key())]
        children, links = plan.claims.added, plan.edges.added
        needed = [
            np.concatenate([children.source, links.source, links.source]),
            np.concatenate([parent[children.entity], links.start, links.end]),
        ]
        self._blame(Claim, gone[rows_among(gone.key(), needed)])

    def check_places(self, plan: Plan, marks: list[Mark]) -> None:
        """Nothing is put back on an entity that was merged since, or under a deleted tag."""
        edges: EdgeRows = plan.edges.starting
        marked = ints([row.entity_id for row in marks])
        places = np.unique(
            np.concatenate([plan.claims.starting.entity, edges.start, edges.end, marked])
        )
        merged = Redirect.objects.filter(OPEN, since__gt=self.number)
        old, since = read_columns(merged, "old", "since")
        ending = plan.redirects.removed.old
        self._note(
            since[np.isin(old, np.append(places, plan.redirects.added.new)) & ~np.isin(old, ending)]
        )
        tags = Tag.objects.filter(id__in={row.tag_id for row in marks})
        self._note(read_columns(tags, "deleted_in")[0])

    def _blame(self, model: type[Versioned], rows: R) -> None:
        """The later revisions that wrote rows with these keys."""
        if len(rows):
            later = model._default_manager.filter(
                Q(since__gt=self.number) | Q(until__gt=self.number)
            )
            *columns, since, until = read_columns(later, *rows.columns(), "since", "until")
            guilty = rows_among(type(rows)(*columns).key(), rows.key())
            self._note(np.append(since[guilty], until[guilty]))

    def _note(self, revisions: Ints | list[int]) -> None:
        self.conflicts.update(n for n in np.unique(revisions).tolist() if n > self.number)


def _content(row: Mark | None) -> list[Any] | None:
    if row is None:
        return None
    columns = (column.attname for column in row._meta.concrete_fields)
    return [getattr(row, name) for name in columns if name not in ("id", "since_id", "until_id")]
