"""The Celery app. Importing it makes it the one that jobs are sent through."""

import logging
import os
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from celery import Celery, signals
from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "headwater.settings")

log = logging.getLogger(__name__)

_INBOX_SECONDS = 0.1
# A worker imports these, and each registers the handler of its kind of job.
_JOB_HANDLER_MODULES = ["lineage.exports.jobs", "lineage.impact.saved", "lineage.imports.jobs"]

app = Celery("headwater", include=_JOB_HANDLER_MODULES)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@app.task(name="headwater.run_job")
def run_job(job_id: str) -> None:
    from lineage.jobs import runner

    close_old_connections()
    runner.run_job(job_id)


@signals.setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """Stop Celery from setting up logging of its own, as it does if nothing takes this signal."""


@signals.worker_init.connect  # before it has reached the queue, which events do not need
def start_chores(**_: Any) -> None:
    """Start the threads that do a worker's periodic work."""
    from catalog.read.reader import prepare_long_lived_process
    from lineage.jobs.models import Worker
    from lineage.jobs.queue import maintain_jobs
    from lineage.runs.inbox import apply_inbox, retry_failed

    prepare_long_lived_process()
    retry_failed()  # a newer version may be able to apply them
    chores: dict[Callable[[], object], float] = {
        partial(Worker.record_heartbeat, timezone.now()): settings.JOB_SILENCE_SECONDS / 6,
        maintain_jobs: settings.JOB_SILENCE_SECONDS / 4,
        apply_inbox: _INBOX_SECONDS,
    }
    for chore, pause in chores.items():
        threading.Thread(target=_repeat, args=(chore, pause), daemon=True).start()


def _repeat(chore: Callable[[], object], pause: float) -> None:
    """Call a chore for ever, and pause after each call unless it returns that it found work."""
    while True:
        try:
            close_old_connections()
            if not chore():
                time.sleep(pause)
        except Exception as error:
            log.warning("A chore failed, and will be tried again: %r", error)
            time.sleep(max(pause, 2))
