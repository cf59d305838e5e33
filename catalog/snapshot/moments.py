"""Naming a point in the catalog's past: a revision, a day, or a time."""

from datetime import UTC, date, datetime, time

from catalog.errors import HeadwaterError, NotFoundError, quoted
from catalog.models import Revision

Moment = int | date


def read_moment(text: str) -> Moment:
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


def revision_at(moment: Moment) -> int:
    """A day means its end, in UTC. Revision 0 is the empty catalog."""
    if isinstance(moment, int):
        if not 0 <= moment < Revision.next_id():
            raise NotFoundError(f"There is no revision {moment}.")
        return moment
    end = moment if isinstance(moment, datetime) else datetime.combine(moment, time.max, UTC)
    made = Revision.objects.filter(made_at__lte=end).order_by("-id")
    return made.values_list("id", flat=True).first() or 0
