"""Claiming a job, showing life while it runs, and recording how it ended."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import Error, connections
from django.db.models import F, QuerySet
from django.utils import timezone

from catalog.database.failures import NO_SPACE, is_out_of_space, is_outage
from catalog.errors import HeadwaterError
from catalog.models import Revision
from catalog.progress import COMMITTED, Progress
from lineage.exports.bundles import run_export
from lineage.impact.saved import compute_report
from lineage.imports.uploads import run_import
from lineage.jobs.models import Job
from lineage.jobs.queue import (
    JobRefusedError,
    cancellation,
    lane_of,
    wake_next_in_lane,
)

log = logging.getLogger(__name__)

_WORK: dict[str, Callable[[Job, Progress], dict[str, Any]]] = {
    Job.Kind.IMPORT: run_import,
    Job.Kind.REPORT: compute_report,
    Job.Kind.EXPORT: run_export,
}
_BEAT_SECONDS = 0.25


def run_job(job_id: str) -> None:
    job = _claim(job_id)
    if job is None:
        return
    # If this worker was taken for dead, the job is another's now, and these updates miss.
    ours = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)
    with _heartbeat(ours) as progress:
        ending = _attempt(job, progress)
    log.info("A job ended", extra={"job": str(job.pk), "kind": job.kind, "state": ending["state"]})
    if ending["state"] == Job.State.RUNNING:
        return  # it falls silent, and so is sent again
    is_applied = (
        ending["state"] == Job.State.DONE
        and job.kind == Job.Kind.IMPORT
        and not job.arguments["dry_run"]
    )
    if ours.update(**ending, finished_at=timezone.now()) and is_applied:
        job.file.delete(save=False)
        Job.objects.filter(pk=job.pk).update(file="")
    wake_next_in_lane(job)


def _claim(job_id: str) -> Job | None:
    job = Job.objects.filter(pk=job_id).first()
    if job is None or lane_of(job).filter(created_at__lt=job.created_at).exists():
        return None
    now = timezone.now()
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING, attempts=F("attempts") + 1, started_at=now, touched_at=now
    )
    return Job.objects.get(pk=job_id) if claimed else None


def _attempt(job: Job, progress: Progress) -> dict[str, Any]:
    try:
        return {"state": Job.State.DONE, "progress": 1, "result": _WORK[job.kind](job, progress)}
    except JobRefusedError as error:
        return {"state": Job.State.FAILED, "error": str(error), "result": error.result}
    except HeadwaterError as error:
        return {"state": Job.State.FAILED, "error": str(error)}
    except Exception as error:
        log.exception("Job %s failed", job.pk)
        # One that has committed must not read as failed. Its next run finds its revision.
        if is_outage(error) or Revision.objects.filter(key=job.pk).exists():
            return {"state": Job.State.RUNNING}
        cause = NO_SPACE if is_out_of_space(error) else f"The worker failed: {error!r}."
        return {"state": Job.State.FAILED, "error": cause}


@contextmanager
def _heartbeat(ours: QuerySet[Job]) -> Iterator[Progress]:
    """Writes from a thread of its own, so that progress shows outside the work's transaction."""
    latest: dict[str, Any] = {}
    stopped, cancelled_by = threading.Event(), [""]

    def progress(stage: str, done: float) -> None:
        latest.update(stage=stage, progress=done)
        if cancelled_by[0] and done < COMMITTED:
            raise HeadwaterError(cancellation(cancelled_by[0]))

    def beat() -> None:
        while not stopped.wait(_BEAT_SECONDS):
            try:
                ours.update(**latest, touched_at=timezone.now())
                cancelled_by[0] = ours.values_list("cancelled_by", flat=True).first() or ""
            except Error as error:
                log.warning("Could not record progress: %s", error)
                connections.close_all()
        connections.close_all()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield progress
    finally:
        stopped.set()
        thread.join()
