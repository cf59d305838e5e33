"""Reading the list of revisions."""

from django.db.models import QuerySet

from catalog.access.gate import View
from catalog.models import Revision


def recent_revisions(view: View) -> QuerySet[Revision]:
    """None for a restricted reader: sources' names and counts tell of the whole catalog."""
    if view.restricted:
        return Revision.objects.none()
    revisions = Revision.objects.filter(id__lte=view.snapshot.revision)
    return revisions.select_related("source").order_by("-id")
