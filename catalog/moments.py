"""A point in the catalog's past: a revision, a day, or a time."""

from datetime import UTC, date, datetime

from catalog.errors import HeadwaterError, quoted

Moment = int | date


def read_moment(text: str) -> Moment:
    """Parse a revision's number, an ISO date, or an ISO time, which is UTC by default."""
    text = text.strip()
    try:
        if text.isascii() and text.isdecimal():
            return int(text[:18])
        if len(text) <= len("2030-12-31"):
            return date.fromisoformat(text)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        message = f"{quoted(text)} is neither a revision's number nor a date such as 2030-03-31."
        raise HeadwaterError(message) from None
