"""Revisions that people make by hand."""

from dataclasses import dataclass

from django.utils import timezone

from catalog.models import Revision, Source
from catalog.write.counts import Counts
from catalog.write.revision import RevisionMeta, new_revision


@dataclass(frozen=True)
class Editor:
    name: str
    wait: bool = False  # a command waits for the write lock; a request is told to come back


def manual_revision_meta(editor: Editor, summary: str, tags: Counts | None = None) -> RevisionMeta:
    people, _ = Source.objects.update_or_create(
        name=Source.PEOPLE, defaults={"kind": Source.Kind.PEOPLE, "checked_at": timezone.now()}
    )
    return RevisionMeta(people, editor.name, summary, tags=tags)


def new_tag_revision(editor: Editor, summary: str, tags: Counts) -> Revision:
    """For tags and blocks. Call it under the write lock, once it is certain that they change."""
    return new_revision(manual_revision_meta(editor, summary, tags))
