"""The log of changes that have no revisions."""

from django.db.models import Q, QuerySet

from catalog.access.models import AuditEntry


def audit(author: str, action: str) -> None:
    AuditEntry.objects.create(author=author[:200], action=action)


def audit_log(containing: str = "") -> QuerySet[AuditEntry]:
    matching = Q(author__icontains=containing) | Q(action__icontains=containing)
    return AuditEntry.objects.filter(matching).order_by("-id")
