"""Which workers are alive, and what waits for them."""

from dataclasses import dataclass
from typing import Any

from lineage.jobs.models import Job, Worker
from lineage.jobs.queue import queue_answers
from lineage.runs.models import Delivery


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
