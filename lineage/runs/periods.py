"""Ranges of time, as people write them for field operations."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import QuerySet
from django.utils import timezone

from catalog.errors import HeadwaterError, quoted
from catalog.models import Run

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_TERM = r"([+-][0-9]{1,18})(ms|s|m|h|d)"
_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Period:
    start: int  # in epoch seconds
    end: int

    @classmethod
    def of(cls, start: str, end: str) -> "Period":
        now = timezone.now().timestamp()
        period = cls(_seconds("start", start, now), _seconds("end", end, now))
        if period.start > period.end:
            raise HeadwaterError("The start is after the end.")
        return period

    def runs(self) -> QuerySet[Run]:
        """Those that started in it."""
        start, end = (datetime.fromtimestamp(min(t, _LATEST), UTC) for t in (self.start, self.end))
        return Run.objects.filter(first_at__gte=start, first_at__lt=end)


def _seconds(what: str, text: str, now: float) -> int:
    if re.fullmatch(r"[0-9]{1,19}", text):
        return int(text)
    if not re.fullmatch(f"now({_TERM})*", text):
        raise HeadwaterError(f"The {what} {quoted(text)} is neither epoch seconds nor like now-7d.")
    moment = now + sum(int(count) * _SECONDS[unit] for count, unit in re.findall(_TERM, text))
    if moment < 0:
        raise HeadwaterError(f"The {what} lies before 1970.")
    return int(moment)
