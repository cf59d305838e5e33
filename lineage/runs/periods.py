"""Parses the ranges of time in which field operations are asked for, such as now-7d to now."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from django.db.models import QuerySet
from django.utils import timezone

from catalog.errors import HeadwaterError, quoted
from catalog.models import Run

_SECONDS_PER = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_OFFSET = r"([+-][0-9]{1,18})(ms|s|m|h|d)"
_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Period:
    start: int  # in epoch seconds
    end: int

    @classmethod
    def parse(cls, start: str, end: str) -> Self:
        now = timezone.now().timestamp()
        period = cls(_parse_bound("start", start, now), _parse_bound("end", end, now))
        if period.start > period.end:
            raise HeadwaterError("The start is after the end.")
        return period

    def runs(self) -> QuerySet[Run]:
        """The runs that started in the period."""
        return Run.objects.filter(first_at__gte=_time(self.start), first_at__lt=_time(self.end))


def _time(epoch_seconds: int) -> datetime:
    return datetime.fromtimestamp(min(epoch_seconds, _LATEST), UTC)


def _parse_bound(bound: str, text: str, now: float) -> int:
    if re.fullmatch(r"[0-9]{1,19}", text):
        return int(text)
    if not re.fullmatch(f"now({_OFFSET})*", text):
        raise HeadwaterError(
            f"The {bound} {quoted(text)} is neither epoch seconds nor like now-7d."
        )
    offsets = re.findall(_OFFSET, text)
    seconds = now + sum(int(count) * _SECONDS_PER[suffix] for count, suffix in offsets)
    if seconds < 0:
        raise HeadwaterError(f"The {bound} lies before 1970.")
    return int(seconds)
