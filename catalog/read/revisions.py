"""Reading the list of revisions."""

from typing import Any

from django.db.models import QuerySet

from catalog.access.models import User
from catalog.errors import NotFoundError
from catalog.models import Revision, Source
from catalog.read.reader import CatalogReader


def recent_revisions(reader: CatalogReader) -> QuerySet[Revision]:
    """None for a restricted reader: sources' names and counts tell of the whole catalog."""
    if reader.restricted:
        return Revision.objects.none()
    revisions = Revision.objects.filter(id__lte=reader.revision)
    return revisions.select_related("source").order_by("-id")


def revision_as_json(revision: Revision) -> dict[str, Any]:
    return {
        "revision": revision.id,
        "time": revision.made_at.isoformat(timespec="seconds"),
        "source": revision.source.name,
        "author": revision.author,
        "summary": revision.summary,
        "file_hash": revision.file_hash,
        "undoes": revision.undoes_id,
        **revision.counts,
    }


def may_undo(user: User, reader: CatalogReader, revision: Revision) -> bool:
    """Whoever could have made it. A restricted steward cannot see all that it touched."""
    is_by_hand = revision.source.kind == Source.Kind.PEOPLE
    return user.is_admin or (user.may_curate and is_by_hand and not reader.restricted)


def revision_in(reader: CatalogReader, number: int) -> Revision:
    if found := recent_revisions(reader).filter(id=min(number, 2**31 - 1)).first():
        return found
    raise NotFoundError(f"There is no revision {number}.")
