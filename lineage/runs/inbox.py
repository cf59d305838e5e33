"""Reports are stored and answered at once, and applied by a worker."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext

from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from catalog.database.lock import write_lock
from catalog.database.router import catalog_alias
from catalog.errors import HeadwaterError
from catalog.progress import Progress, silent
from catalog.read.reader import CatalogReader
from catalog.snapshot.cache import wait_for_saves
from catalog.write.commit import CommitResult
from lineage.flows.graphs import graph_of
from lineage.formats.documents import parse_json
from lineage.formats.runs.events import report_of_event
from lineage.formats.runs.observations import DatasetRef, RunEvent
from lineage.formats.runs.recordings import report_of_recording
from lineage.runs.models import Delivery
from lineage.runs.store import record
from lineage.runs.sync import JobSync

log = logging.getLogger(__name__)

_AT_ONCE = 500
_delivering = threading.Lock()


def add_to_inbox(event: str, author: str) -> None:
    """In plain SQL, and in turn: SQLite's own way of waiting for a writer is to sleep."""
    row = [event, author, connection.ops.adapt_datetimefield_value(timezone.now())]
    turn = _delivering if connection.vendor == "sqlite" else nullcontext()
    with turn, connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO lineage_delivery (body, author, received_at, is_event, error)"
            " VALUES (%s, %s, %s, TRUE, '')",
            row,
        )


def apply_events(
    reports: Iterable[RunEvent], author: str, progress: Progress = silent
) -> list[CommitResult]:
    """All or none. Call it under the write lock."""
    by_reporter, claiming = defaultdict(list), JobSync(author)
    for report in reports:
        by_reporter[report.reporter].append(report)
    for done, own in enumerate(by_reporter.values()):
        progress("Applying runs", 0.2 + 0.6 * done / len(by_reporter))
        claiming.refresh(record(own))
    return claiming.outcomes


def apply_inbox(only: Delivery | None = None) -> int:
    """How many were taken from the inbox. Applying one twice, after a crash, changes nothing."""
    waiting = Delivery.objects.filter(error="").order_by("id")
    waiting = waiting.filter(pk=only.pk) if only else waiting
    if not waiting.exists():
        return 0
    with write_lock(wait=not only):
        deliveries = list(waiting[:_AT_ONCE])
        errors = _apply(deliveries)
    for delivery, error in errors.items():
        Delivery.objects.filter(pk=delivery.pk).update(error=error)
    Delivery.objects.filter(pk__in=[d.pk for d in deliveries if d not in errors]).delete()
    return len(deliveries)


def retry_failed() -> None:
    Delivery.objects.exclude(error="").update(error="")


def _apply(deliveries: list[Delivery]) -> dict[Delivery, str]:
    errors: dict[Delivery, str] = {}
    by_reporter: dict[DatasetRef, dict[Delivery, RunEvent]] = defaultdict(dict)
    for delivery in deliveries:
        read = report_of_event if delivery.is_event else report_of_recording
        try:
            report = read(parse_json(delivery.body.encode()))
            by_reporter[report.reporter][delivery] = report
        except HeadwaterError as error:
            errors[delivery] = str(error)
    claiming, groups = JobSync(""), list(by_reporter.values())
    for group in groups:
        if error_text := _try_to_apply(group, claiming):
            # One bad report must not hold up its job's others.
            groups += [{delivery: report} for delivery, report in group.items() if len(group) > 1]
            errors |= dict.fromkeys(group, error_text) if len(group) == 1 else {}
    if any(outcome.revision for outcome in claiming.outcomes):
        graph_of(
            CatalogReader.unrestricted().snapshot
        )  # before anyone can see the revision, so that nobody waits
        wait_for_saves()
    return errors


def _try_to_apply(group: dict[Delivery, RunEvent], claiming: JobSync) -> str | None:
    claiming.author = next(iter(group)).author
    try:
        with transaction.atomic(using=catalog_alias()):
            claiming.refresh(record(list(group.values())))
    except (InterfaceError, OperationalError):
        raise  # the database's trouble, and no fault of the report
    except Exception as error:
        if not isinstance(error, HeadwaterError):
            log.exception("A report could not be applied")
        claiming.forget()
        return str(error) if isinstance(error, HeadwaterError) else repr(error)
    return None
