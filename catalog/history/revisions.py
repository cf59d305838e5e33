"""Reading the list of revisions."""

from typing import Any

from django.db.models import QuerySet

from catalog.access.gate import View
from catalog.access.models import User
from catalog.errors import NotFoundError
from catalog.models import Revision, Source


def recent_revisions(view: View) -> QuerySet[Revision]:
    """None for a restricted reader: sources' names and counts tell of the whole catalog."""
    if view.restricted:
        return Revision.objects.none()
    revisions = Revision.objects.filter(id__lte=view.snapshot.revision)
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


def may_undo(user: User, view: View, revision: Revision) -> bool:
    """Whoever could have made it. A restricted steward cannot see all that it touched."""
    is_by_hand = revision.source.kind == Source.Kind.PEOPLE
    return user.is_admin or (user.may_curate and is_by_hand and not view.restricted)


def revision_in(view: View, number: int) -> Revision:
    if found := recent_revisions(view).filter(id=min(number, 2**31 - 1)).first():
        return found
    raise NotFoundError(f"There is no revision {number}.")
