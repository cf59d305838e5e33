"""The inbox: an event is stored and answered at once, and a worker applies it later."""

import json
import logging
import threading
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone

from catalog import limits
from catalog.database.lock import write_lock
from catalog.database.router import catalog_alias
from catalog.errors import BusyError, HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitResult
from lineage.flows.graphs import graph_of
from lineage.formats.documents import MalformedError, parse_json
from lineage.formats.runs.events import check_event, read_event
from lineage.formats.runs.observations import DatasetRef, RunEvent
from lineage.formats.runs.recordings import read_recording
from lineage.preparation import prepare_answers
from lineage.runs.models import InboxEvent
from lineage.runs.store import by_subject, store_events
from lineage.runs.sync import JobSync

log = logging.getLogger(__name__)

_EVENTS_AT_ONCE = 500
_SET_ASIDE = (
    "The worker died each time that it tried this one, perhaps for lack of memory. It is set "
    "aside, and is not tried again. Send it again once the cause is mended."
)
_sqlite_insert_lock = threading.Lock()


@dataclass(frozen=True)
class FailedEvent:
    index: int  # in its batch
    reason: str


@dataclass(frozen=True)
class BatchReceipt:
    received: int
    failed_events: list[FailedEvent]

    @property
    def failed(self) -> int:
        return len(self.failed_events)

    @property
    def successful(self) -> int:
        return self.received - self.failed

    @property
    def status(self) -> str:
        return "partial_success" if self.failed else "success"


def receive_event(document: object, author: str) -> None:
    """Check an OpenLineage event, and put it in the inbox.

    Pipelines call this often, so it uses plain SQL. On SQLite threads take turns, since SQLite's
    own way of waiting for a writer is to sleep.
    """
    check_event(document)
    row = [json.dumps(document), author, connection.ops.adapt_datetimefield_value(timezone.now())]
    lock = _sqlite_insert_lock if connection.vendor == "sqlite" else nullcontext()
    with lock, connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO lineage_delivery (body, author, received_at, is_event, error)"
            " VALUES (%s, %s, %s, TRUE, '')",
            row,
        )


def receive_batch(documents: list[object], author: str) -> BatchReceipt:
    """Put the well-formed events in the inbox, and tell what is wrong with the others."""
    if len(documents) > limits.EVENTS_IN_BATCH:
        raise MalformedError(
            f"A batch may have {limits.EVENTS_IN_BATCH:,} events, and this has "
            f"{len(documents):,}. None was taken; send them in several batches."
        )
    rows = []
    failed = []
    for index, document in enumerate(documents):
        try:
            check_event(document)
        except MalformedError as error:
            failed.append(FailedEvent(index, str(error)))
        else:
            rows.append(InboxEvent(body=json.dumps(document), author=author))
    InboxEvent.objects.bulk_create(rows, batch_size=_EVENTS_AT_ONCE)
    return BatchReceipt(len(documents), failed)


def receive_recording(document: object, author: str) -> list[str]:
    """Check a recording of field operations, put it in the inbox, and return its warnings."""
    warnings: list[str] = []
    read_recording(document, warnings)
    row = InboxEvent.objects.create(body=json.dumps(document), is_event=False, author=author)
    with suppress(BusyError):  # so that a program can usually read back what it recorded
        apply_inbox(only=row)
    return warnings


def apply_events(events: Iterable[RunEvent], author: str) -> list[CommitResult]:
    """Apply events without the inbox: all of them or none. Call it under the write lock."""
    sync = JobSync(author)
    for group in by_subject(events):
        sync.apply(store_events(group))
    return sync.results


def apply_inbox(only: InboxEvent | None = None) -> int:
    """Apply the oldest waiting events, and return how many were taken.

    One that fails stays in the inbox with its error. Applying one twice, as may happen after a
    crash, changes nothing. A try is counted before it begins, since a worker that dies tells
    nobody. Events that have been tried are then taken one at a time, and one that has used up
    its tries is set aside.
    """
    waiting = InboxEvent.objects.filter(error="").order_by("id")
    if only:
        waiting = waiting.filter(pk=only.pk)
    oldest = list(waiting.values_list("id", "tries")[:_EVENTS_AT_ONCE])
    if not oldest:
        return 0
    first, tries = oldest[0]
    ids = [first] if tries else [number for number, own_tries in oldest if not own_tries]
    taken = InboxEvent.objects.filter(pk__in=ids)
    if tries >= limits.EVENT_TRIES:
        # If other workers are merely waiting to apply it, they still will, and then delete it.
        return taken.update(error=_SET_ASIDE)

    taken.update(tries=F("tries") + 1)
    try:
        with write_lock(wait=not only):
            rows = list(taken.order_by("id"))
            errors, has_changed_lineage = _apply_rows(rows)
    except (BusyError, InterfaceError, OperationalError):
        with suppress(InterfaceError, OperationalError):
            taken.update(tries=F("tries") - 1)  # it is no fault of the events
        raise
    for row, error in errors.items():
        InboxEvent.objects.filter(pk=row.pk).update(error=error, tries=0)
    # More events would outdate the answers at once, and the sender of `only` is waiting.
    if has_changed_lineage and not only and not waiting.exclude(pk__in=ids).exists():
        prepare_answers()
    taken.exclude(pk__in=[row.pk for row in errors]).delete()
    return len(ids)


def retry_failed() -> None:
    """Let failed events wait again, but for those that were set aside."""
    InboxEvent.objects.exclude(error__in=("", _SET_ASIDE)).update(error="")


def prune_set_aside(before: datetime) -> int:
    """Delete the events that came before then and were set aside, and count them."""
    return InboxEvent.objects.filter(error=_SET_ASIDE, received_at__lt=before).delete()[0]


def _apply_rows(rows: list[InboxEvent]) -> tuple[dict[InboxEvent, str], bool]:
    """Apply the rows job by job. Returns the errors of any that failed, and if lineage changed."""
    errors: dict[InboxEvent, str] = {}
    events: dict[DatasetRef, dict[InboxEvent, RunEvent]] = defaultdict(dict)
    for row in rows:
        read = read_event if row.is_event else read_recording
        try:
            event = read(parse_json(row.body.encode()))
        except HeadwaterError as error:
            errors[row] = str(error)
        else:
            events[event.subject][row] = event

    sync = JobSync(author="")
    groups = deque(events.values())
    while groups:
        group = groups.popleft()
        message = _try_to_apply(group, sync)
        if message and len(group) > 1:
            # One bad event must not hold up its job's others.
            groups.extend({row: event} for row, event in group.items())
        elif message:
            errors |= dict.fromkeys(group, message)

    has_changed_lineage = any(result.revision for result in sync.results)
    if has_changed_lineage:
        # Build the graph before anyone can see the revision, so that nobody waits for it.
        graph_of(CatalogReader.unrestricted().snapshot)
    return errors, has_changed_lineage


def _try_to_apply(group: dict[InboxEvent, RunEvent], sync: JobSync) -> str | None:
    """Apply events of one job. If that fails, roll them back and return the error."""
    sync.author = next(iter(group)).author
    try:
        with transaction.atomic(using=catalog_alias()):
            sync.apply(store_events(list(group.values())))
    except (InterfaceError, OperationalError):
        raise  # the database's trouble, and no fault of the event
    except HeadwaterError as error:
        sync.reload_tree()
        return str(error)
    except Exception as error:
        log.exception("An event could not be applied")
        sync.reload_tree()
        return repr(error)
    return None
