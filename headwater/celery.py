"""The Celery app. Importing it makes it the one that jobs are sent through."""

import logging
import os
import threading
import time
from typing import Any

from celery import Celery, signals
from django.conf import settings
from django.db import DatabaseError, close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "headwater.settings")

log = logging.getLogger(__name__)

app = Celery("headwater")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@app.task(name="headwater.run_job")
def run_job(job_id: str) -> None:
    from lineage.jobs import running

    close_old_connections()
    running.run_job(job_id)


@signals.worker_ready.connect
def start_recovering(**_: Any) -> None:
    threading.Thread(target=_recover_forever, daemon=True).start()


def _recover_forever() -> None:
    from lineage.jobs.queue import recover_jobs

    while True:
        try:
            close_old_connections()
            recover_jobs()
        except (DatabaseError, OSError) as error:
            log.warning("Could not look for abandoned jobs: %s", error)
        time.sleep(settings.JOB_SILENCE_SECONDS / 4)
