"""Times as milliseconds since 1970, which is how other catalogs give them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def milliseconds(moment: datetime) -> int:
    """Return the milliseconds since 1970. A time without a zone is taken as UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MILLISECOND


def from_milliseconds(text: str) -> str:
    """Turn a count of milliseconds into an ISO time. Any other text stays as it is."""
    if re.fullmatch(r"-?[0-9]{1,15}", text):
        with suppress(OverflowError):
            return (_EPOCH + int(text) * _MILLISECOND).isoformat()
    return text
