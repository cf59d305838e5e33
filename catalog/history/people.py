"""Revisions that people make by hand."""

from dataclasses import dataclass

from django.utils import timezone

from catalog.history.counts import Counts
from catalog.history.writing import Stamp, new_revision
from catalog.models import Revision, Source


@dataclass(frozen=True)
class Editor:
    name: str
    patient: bool = False  # a command waits for the write lock; a request is told to come back


def by_hand(editor: Editor, summary: str, tags: Counts | None = None) -> Stamp:
    people, _ = Source.objects.update_or_create(
        name=Source.PEOPLE, defaults={"kind": Source.Kind.PEOPLE, "checked_at": timezone.now()}
    )
    return Stamp(people, editor.name, summary, tags=tags)


def revise(editor: Editor, summary: str, tags: Counts) -> Revision:
    """For tags and blocks. Call it under the write lock, once it is certain that they change."""
    return new_revision(by_hand(editor, summary, tags))
