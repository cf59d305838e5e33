"""Lists a dataset's assets, and tells whether each day's drop of files is complete."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from django.db.models import Count, Q

from catalog.lazy_list import LazyList
from catalog.models import Asset, Intake
from catalog.read.lake import read_file_settings
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import with_former_ids

_NOT_ARRIVED = (Asset.Status.UPLOADING, Asset.Status.RETRY_UPLOAD, Asset.Status.ERROR)
_NEWEST_FIRST = ("-date", "-name")


@dataclass(frozen=True)
class Drop:
    """The files of one dataset for one business date."""

    date: date
    files: int  # that have arrived, and are not in error
    expected: int

    @property
    def is_complete(self) -> bool:
        return self.files >= self.expected


@dataclass(frozen=True)
class DeliveryTotals:
    total: int  # the number of assets
    byte_size: int


class Deliveries:
    """A lake dataset's assets, among them those that were delivered under its former names.

    A dataset may have millions, so nothing here reads more than it shows or than one day has.
    """

    def __init__(
        self,
        reader: CatalogReader,
        entity: int,
        day: date | None = None,
        updated_since: datetime | None = None,
    ) -> None:
        """`day` and `updated_since` narrow `assets`."""
        self._files_per_drop = max(1, read_file_settings(reader, entity).files_per_drop)
        self._dataset = reader.describe_one(entity)
        self._entities = with_former_ids(entity).tolist()
        self._all_assets = Asset.objects.filter(entity__in=self._entities)
        self._day = day
        self._updated_since = updated_since

    @cached_property
    def totals(self) -> DeliveryTotals:
        """The number and the size of all the dataset's assets."""
        intakes = list(Intake.objects.filter(entity__in=self._entities))
        return DeliveryTotals(
            total=sum(intake.assets for intake in intakes),
            byte_size=sum(intake.byte_size for intake in intakes),
        )

    @cached_property
    def assets(self) -> LazyList[Asset]:
        """The assets asked for, newest first, each with its parts and its `dataset`."""
        matching = self._all_assets.order_by(*_NEWEST_FIRST).prefetch_related("parts")
        if self._day:
            matching = matching.filter(date=self._day)
        if self._updated_since:
            matching = matching.filter(updated_at__gte=self._updated_since)

        def fetch(page: slice) -> list[Asset]:
            assets = list(matching[page])
            for asset in assets:
                asset.dataset = self._dataset
            return assets

        is_narrowed = self._day or self._updated_since
        return LazyList(matching.count() if is_narrowed else self.totals.total, fetch)

    def drops(self, assets: Iterable[Asset]) -> list[Drop]:
        """The drops of these assets' days, newest first. A day asked for always has one."""
        days = {self._day} if self._day else {asset.date for asset in assets}
        by_day = self._all_assets.filter(date__in=days).values_list("date")
        arrived = dict(by_day.annotate(files=Count("id", filter=~Q(status__in=_NOT_ARRIVED))))
        return [
            Drop(day, files=arrived.get(day, 0), expected=self._files_per_drop)
            for day in sorted(days, reverse=True)
        ]

    def by_day(self, assets: Sequence[Asset]) -> list[tuple[Drop, list[Asset]]]:
        """Group these assets under their drops."""
        return [
            (drop, [asset for asset in assets if asset.date == drop.date])
            for drop in self.drops(assets)
        ]

    def latest_loadable_path(self) -> str | None:
        """The path of the newest file that Spark can read, which it cannot if it is encrypted."""
        latest = self._all_assets.filter(is_encrypted=False).order_by(*_NEWEST_FIRST).first()
        return (latest.source_path or latest.name) if latest else None
