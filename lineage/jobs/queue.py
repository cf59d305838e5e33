"""Putting jobs in the queue, and back in it when a message or a worker is lost."""

import logging
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import KombuError

from catalog.errors import HeadwaterError
from lineage.jobs.models import Job

log = logging.getLogger(__name__)

TASK = "headwater.run_job"
MOST_ATTEMPTS = 3
FAILED_UPLOADS_KEPT = timedelta(days=7)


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
    failed = Job.objects.filter(pk=job.pk, state=Job.State.FAILED)
    changed = failed.update(
        state=Job.State.QUEUED,
        arguments=arguments,
        attempts=0,
        progress=0,
        result={},
        error="",
        created_at=timezone.now(),
        finished_at=None,
    )
    if changed:
        wake_worker(job.pk)
    return bool(changed)


def wake_worker(job_id: UUID) -> None:
    try:
        current_app.send_task(TASK, [str(job_id)], retry=False)
    except (KombuError, OSError) as error:
        log.warning("The queue is unreachable (%s). Job %s waits for it.", error, job_id)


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
    for job in Job.objects.filter(finished_at__lt=now - FAILED_UPLOADS_KEPT).exclude(file=""):
        job.file.delete()
