"""Which workers are alive, and what waits for them."""

import os
import socket
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from lineage.jobs.models import Job, Worker
from lineage.jobs.queue import queue_answers
from lineage.runs.models import Delivery

_REMEMBERED = timedelta(days=1)


def show_life(started_at: datetime) -> None:
    now, own = timezone.now(), {"host": socket.gethostname()[:255], "process": os.getpid()}
    if not Worker.objects.filter(**own, started_at=started_at).update(seen_at=now):
        Worker.objects.filter(seen_at__lt=now - _REMEMBERED).delete()
        Worker.objects.create(**own, started_at=started_at, seen_at=now)


@dataclass(frozen=True)
class Status:
    workers: list[Worker]
    queue_answers: bool
    jobs_running: int
    jobs_waiting: int
    events_waiting: int

    @property
    def alive(self) -> int:
        return sum(worker.is_alive for worker in self.workers)

    def as_json(self) -> dict[str, Any]:
        workers = [
            {"name": w.name, "alive": w.is_alive, "seen_at": w.seen_at.isoformat()}
            for w in self.workers
        ]
        return vars(self) | {"workers": workers}


def system_status() -> Status:
    return Status(
        list(Worker.objects.order_by("-started_at")),
        queue_answers(),
        Job.objects.filter(state=Job.State.RUNNING).count(),
        Job.objects.filter(state=Job.State.QUEUED).count(),
        Delivery.objects.filter(error="").count(),
    )
