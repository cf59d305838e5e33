"""The sources, how fresh they are, and removing one."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from catalog.models import Source
from catalog.read.reader import CatalogReader


@dataclass(frozen=True)
class SourceInfo:
    id: int
    name: str
    kind: str
    checked_at: datetime
    revision: int | None  # its latest
    entities: int
    edges: int
    is_removed: bool

    @property
    def is_stale(self) -> bool:
        is_old = timezone.now() - self.checked_at > timedelta(days=settings.STALE_DAYS)
        return is_old and not self.is_removed and self.kind != Source.Kind.PEOPLE

    @property
    def standing(self) -> str:
        return "removed" if self.is_removed else "stale" if self.is_stale else ""

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "kind": self.kind,
            "checked_at": self.checked_at.isoformat(timespec="seconds"),
            "revision": self.revision,
            "entities": self.entities,
            "edges": self.edges,
            "stale": self.is_stale,
            "removed": self.is_removed,
        }


def sources(reader: CatalogReader) -> list[SourceInfo]:
    """None for a restricted reader: their names and counts tell of the whole catalog."""
    if reader.restricted:
        return []
    stored = list(Source.objects.annotate(latest=Max("revisions")).order_by("name"))
    size, ledger = max((source.pk for source in stored), default=0) + 1, reader.state.rows
    claims = np.bincount(ledger.claims.source, minlength=size)
    providers = np.bincount(
        ledger.claims.source[ledger.claims.entity == ledger.claims.provider], minlength=size
    )
    edges = np.bincount(ledger.edges.source, minlength=size)
    return [
        SourceInfo(
            s.pk,
            s.name,
            s.kind,
            s.checked_at,
            s.latest,
            entities=int(claims[s.pk] - providers[s.pk]),
            edges=int(edges[s.pk]),
            is_removed=not (claims[s.pk] or edges[s.pk]) and s.kind != Source.Kind.PEOPLE,
        )
        for s in stored
    ]
