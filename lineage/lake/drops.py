"""A dataset's assets, and whether each day's drop is complete."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet

from catalog.entity import EntityInfo
from catalog.models import Asset, Intake
from catalog.read.lake import require_lake_dataset, settings_in
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import with_former_ids

_NOT_THERE = (Asset.Status.UPLOADING, Asset.Status.RETRY_UPLOAD, Asset.Status.ERROR)


@dataclass(frozen=True)
class Drop:
    date: date
    files: int  # that have arrived, and are not in error
    expected: int

    @property
    def is_complete(self) -> bool:
        return self.files >= self.expected

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"date": self.date.isoformat(), "complete": self.is_complete}


class DatasetAssets:
    """Its former names' too. Nothing here reads more assets than it shows, or than a day has."""

    def __init__(self, reader: CatalogReader, entity: int) -> None:
        require_lake_dataset(reader, entity)
        self._reader, self._entity = reader, entity
        self._entities = with_former_ids(entity).tolist()
        self._per_drop = max(1, settings_in(reader, entity).files_per_drop)
        self._assets = Asset.objects.filter(entity__in=self._entities)

    @cached_property
    def _intakes(self) -> list[Intake]:
        return list(Intake.objects.filter(entity__in=self._entities))

    @property
    def total(self) -> int:
        return sum(intake.assets for intake in self._intakes)

    @property
    def byte_size(self) -> int:
        return sum(intake.byte_size for intake in self._intakes)

    def assets(self, day: date | None = None, since: datetime | None = None) -> QuerySet[Asset]:
        """Newest first."""
        found = self._assets.filter(date=day) if day else self._assets
        found = found.filter(updated_at__gte=since) if since else found
        return found.order_by("-date", "-name").prefetch_related("parts")

    def drops(self, days: Iterable[date]) -> list[Drop]:
        wanted = sorted(set(days), reverse=True)
        by_day = self._assets.filter(date__in=wanted).values_list("date")
        arrived = dict(by_day.annotate(files=Count("id", filter=~Q(status__in=_NOT_THERE))))
        return [Drop(day, arrived.get(day, 0), self._per_drop) for day in wanted]

    def by_day(self, assets: Iterable[Asset]) -> list[tuple[Drop, list[Asset]]]:
        shown = list(assets)
        drops = self.drops(asset.date for asset in shown)
        return [(drop, [asset for asset in shown if asset.date == drop.date]) for drop in drops]

    def as_json(
        self, rows: slice, day: date | None = None, since: datetime | None = None
    ) -> dict[str, Any]:
        matching, dataset = self.assets(day, since), self._reader.describe_one(self._entity)
        shown = list(matching[rows])
        return {
            "total": matching.count() if day or since else self.total,
            "results": [asset_json(asset, dataset) for asset in shown],
            "drops": [
                drop.as_json() for drop in self.drops([day] if day else (a.date for a in shown))
            ],
        }


def asset_json(asset: Asset, dataset: EntityInfo) -> dict[str, Any]:
    plain = "id name source_path notes byte_size rows validation_errors is_encrypted"
    return {field: getattr(asset, field) for field in plain.split()} | {
        "entity": dataset.as_json(),
        "date": asset.date.isoformat(),
        "status": asset.get_status_display(),
        "status_id": asset.status,
        "updated_at": asset.updated_at.isoformat(),
        "parts": [{"name": part.name, "byte_size": part.byte_size} for part in asset.parts.all()],
    }
