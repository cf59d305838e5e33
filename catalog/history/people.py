"""Revisions that people make by hand, and that leave entities and edges alone."""

from dataclasses import asdict, dataclass

from django.utils import timezone

from catalog.history.counts import Change, Counts
from catalog.models import Entity, Revision, Source
from catalog.snapshot.loading import last_lineage_revision


@dataclass(frozen=True)
class Editor:
    name: str
    patient: bool = False  # a command waits for the write lock; a request is told to come back


def revise(editor: Editor, summary: str, tags: Counts) -> Revision:
    """Call it under the write lock, once it is certain that something changes."""
    people, _ = Source.objects.update_or_create(
        name=Source.PEOPLE, defaults={"kind": Source.Kind.PEOPLE, "checked_at": timezone.now()}
    )
    number = Revision.next_id()
    return Revision.objects.create(
        id=number,
        lineage_id=last_lineage_revision(before=number) or None,
        source=people,
        author=editor.name,
        summary=summary,
        counts=asdict(Change()) | {"tags": asdict(tags)},
        last_entity=Entity.next_id() - 1,
    )
