"""The worker. It does the chores in its own threads, and each job in a child process.

With Redis, Celery tells it of jobs. Without, it looks for them in the table.
"""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module

from django.conf import settings
from django.db import Error, close_old_connections
from django.utils import timezone

from catalog import limits
from catalog.read.reader import prepare_long_lived_process
from headwater.child_process import ChildEndedError, ChildProcess
from headwater.memory import keep_memory_small
from lineage.jobs import runner
from lineage.jobs.chores import register_chore, start_chores
from lineage.jobs.models import Job, Worker
from lineage.jobs.queue import maintain_jobs
from lineage.runs.inbox import apply_inbox, retry_failed

log = logging.getLogger(__name__)

_INBOX_SECONDS = 0.1
_SECONDS_BETWEEN_LOOKS = 0.2
_PAUSE_AFTER_FAILURE = 2
_IDLE_SECONDS = 10  # of a child, as long as someone may take to apply a preview
# A big import leaves more than this, and the next one would add its own to those files and arrays.
_MOST_BYTES_KEPT = 150 * limits.MIB

_idle_children: list[ChildProcess] = []  # the last was used last, and may still have its process


def start_periodic_work() -> None:
    keep_memory_small()
    _import_features()
    prepare_long_lived_process()
    retry_failed()  # a newer version may be able to apply them
    heartbeat = partial(Worker.record_heartbeat, timezone.now())
    register_chore(heartbeat, settings.JOB_SILENCE_SECONDS / 6)
    register_chore(maintain_jobs, settings.JOB_SILENCE_SECONDS / 4)
    register_chore(apply_inbox, _INBOX_SECONDS)
    start_chores()


def take_jobs_from_table(at_once: int, stopping: threading.Event) -> None:
    """Run waiting jobs until `stopping` is set, and then let those that have begun finish."""
    places = threading.Semaphore(at_once)

    def run_and_free_place(job: Job) -> None:
        try:
            _run_in_child(job)
        except Exception:
            log.exception("Job %s could not be run, and will be tried again", job.pk)
        finally:
            places.release()

    with ThreadPoolExecutor(at_once, "job") as pool:
        while not stopping.is_set():
            if not places.acquire(timeout=_SECONDS_BETWEEN_LOOKS):
                continue
            pause = _SECONDS_BETWEEN_LOOKS
            try:
                close_old_connections()
                if job := runner.claim_next():
                    pool.submit(run_and_free_place, job)
                    continue
            except Error as error:
                log.warning("Could not look for jobs, and will try again: %r", error)
                pause = _PAUSE_AFTER_FAILURE
            places.release()
            stopping.wait(pause)


def take_job(job_id: str) -> None:
    """Run the job that a message names, unless it is another worker's or has to wait."""
    close_old_connections()
    if job := runner.claim(job_id):
        _run_in_child(job)


def _run_in_child(job: Job) -> None:
    try:
        child = _idle_children.pop()
    except IndexError:
        child = ChildProcess(_IDLE_SECONDS, _MOST_BYTES_KEPT)
    try:
        child.start()
        with runner.Overseer(job, kill=child.kill):
            child.call(_run_here, job)
    except ChildEndedError as error:
        log.warning("The process of job %s ended. %s", job.pk, error)
        close_old_connections()
        runner.release(job)
    finally:
        _idle_children.append(child)


def _run_here(job: Job) -> None:
    _import_features()
    if settings.HAS_BROKER:
        import_module("headwater.celery")  # the next job of its lane is sent through this app
    runner.run_claimed(job)


def _import_features() -> None:
    for module in settings.WORKER_MODULES:
        import_module(module)
