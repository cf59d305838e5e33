"""Putting jobs in the queue, and back in it when a message or a worker is lost."""

import logging
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import KombuError

from catalog.errors import HeadwaterError
from lineage.jobs.models import Job

log = logging.getLogger(__name__)

TASK = "headwater.run_job"
MOST_ATTEMPTS = 3
FILES_KEPT = timedelta(days=7)


class JobRefusedError(HeadwaterError):
    """A job's input is bad. `result` holds the details."""

    def __init__(self, message: str, result: dict[str, Any]) -> None:
        super().__init__(message)
        self.result = result


def enqueue(job: Job) -> Job:
    job.save()
    transaction.on_commit(partial(wake_worker, job.pk))
    return job


def requeue(job: Job, arguments: dict[str, Any]) -> bool:
    finished = Job.objects.filter(pk=job.pk, finished_at=job.finished_at).exclude(finished_at=None)
    changed = finished.update(
        state=Job.State.QUEUED,
        arguments=arguments,
        attempts=0,
        progress=0,
        result={},
        error="",
        stage="",
        cancelled_by="",
        created_at=timezone.now(),
        finished_at=None,
    )
    if changed:
        wake_worker(job.pk)
    return bool(changed)


def cancel(job: Job, by: str) -> None:
    """A running job stops at its next step. One that has already committed goes on."""
    same = Job.objects.filter(pk=job.pk)
    if not same.filter(finished_at=None).update(cancelled_by=by):
        raise HeadwaterError("It has already finished.")
    # A job that has run before may have committed, so only a worker can tell.
    untouched = same.filter(state=Job.State.QUEUED, attempts=0)
    if untouched.update(state=Job.State.FAILED, finished_at=timezone.now(), error=cancellation(by)):
        wake_next_in_lane(job)


def cancellation(by: str) -> str:
    return f"{by} cancelled it."


def lane_of(job: Job) -> QuerySet[Job]:
    unfinished = (Job.State.QUEUED, Job.State.RUNNING)
    return Job.objects.filter(lane=job.lane, state__in=unfinished).exclude(lane="")


def wake_next_in_lane(job: Job) -> None:
    if following := lane_of(job).order_by("created_at").first():
        wake_worker(following.pk)


def wake_worker(job_id: UUID) -> None:
    try:
        current_app.send_task(TASK, [str(job_id)], retry=False)
    except (KombuError, OSError) as error:
        log.warning("The queue is unreachable (%s). Job %s waits for it.", error, job_id)


def queue_answers() -> bool:
    try:
        with current_app.connection_for_write() as queue:
            queue.ensure_connection(max_retries=0)
    except (KombuError, OSError):
        return False
    return True


def recover_jobs() -> None:
    """Every worker calls this now and then. Sending a job twice is harmless."""
    now = timezone.now()
    silent = Job.objects.filter(
        touched_at__lt=now - timedelta(seconds=settings.JOB_SILENCE_SECONDS)
    )
    abandoned = silent.filter(state=Job.State.RUNNING)
    abandoned.filter(attempts__gte=MOST_ATTEMPTS).update(
        state=Job.State.FAILED,
        finished_at=now,
        error=f"The worker stopped during this job {MOST_ATTEMPTS} times. It may lack memory.",
    )
    abandoned.update(state=Job.State.QUEUED, stage="", progress=0)
    for job_id in list(silent.filter(state=Job.State.QUEUED).values_list("pk", flat=True)):
        Job.objects.filter(pk=job_id).update(touched_at=now)
        wake_worker(job_id)
    for job in Job.objects.filter(finished_at__lt=now - FILES_KEPT).exclude(file=""):
        job.file.delete()
    for job in Job.objects.filter(finished_at__lt=now - FILES_KEPT).exclude(row_results=""):
        job.row_results.delete()
