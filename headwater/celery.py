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

app = Celery("headwater")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@app.task(name="headwater.run_job")
def run_job(job_id: str) -> None:
    from lineage.jobs import runner

    close_old_connections()
    runner.run_job(job_id)


@signals.setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """Celery would else set up its own."""


@signals.worker_init.connect  # before it has reached the queue, which events do not need
def start_chores(**_: Any) -> None:
    from catalog.read.reader import prepare_long_lived_process
    from lineage.jobs.queue import recover_jobs
    from lineage.jobs.workers import show_life
    from lineage.runs.inbox import apply_inbox, retry_failed

    prepare_long_lived_process()
    retry_failed()  # a newer version may be able to apply them
    chores: dict[Callable[[], object], float] = {
        partial(show_life, timezone.now()): settings.JOB_SILENCE_SECONDS / 6,
        recover_jobs: settings.JOB_SILENCE_SECONDS / 4,
        apply_inbox: _INBOX_SECONDS,
    }
    for chore, pause in chores.items():
        threading.Thread(target=_repeat, args=(chore, pause), daemon=True).start()


def _repeat(chore: Callable[[], object], pause: float) -> None:
    """With no pause while it reports that it found work."""
    while True:
        try:
            close_old_connections()
            if not chore():
                time.sleep(pause)
        except Exception as error:
            log.warning("A chore failed, and will be tried again: %r", error)
            time.sleep(max(pause, 2))
