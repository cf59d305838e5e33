"""The person who makes a change by hand, and the revisions made in their name."""

from dataclasses import dataclass

from django.utils import timezone

from catalog.access.models import User
from catalog.models import Revision, Source
from catalog.write.counts import Counts
from catalog.write.revision import RevisionMeta, new_revision


@dataclass(frozen=True)
class Editor:
    name: str
    wait: bool = False  # a command waits for the write lock; a request is told to come back
    user: User | None = None  # none for a command or a worker

    @classmethod
    def of(cls, user: User) -> "Editor":
        """The editor of a request."""
        return cls(str(user), user=user)


def manual_revision_meta(editor: Editor, summary: str, tags: Counts | None = None) -> RevisionMeta:
    """Describe a revision by this editor, whose source is "people". That is made if need be."""
    people, _ = Source.objects.update_or_create(
        name=Source.PEOPLE, defaults={"kind": Source.Kind.PEOPLE, "checked_at": timezone.now()}
    )
    return RevisionMeta(people, editor.name, summary, tags=tags)


def new_tag_revision(editor: Editor, summary: str, tags: Counts) -> Revision:
    """Create a revision that changes only tags and blocks. Call it under the write lock."""
    return new_revision(manual_revision_meta(editor, summary, tags))
