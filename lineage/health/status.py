"""Says which workers are alive, and how much work waits for them."""

from dataclasses import dataclass

from lineage.jobs.models import Job, Worker
from lineage.jobs.queue import is_queue_reachable
from lineage.runs.models import InboxEvent


@dataclass(frozen=True)
class SystemStatus:
    workers: list[Worker]
    queue_answers: bool
    jobs_running: int
    jobs_waiting: int
    events_waiting: int

    @property
    def workers_alive(self) -> int:
        return sum(worker.is_alive for worker in self.workers)


def system_status() -> SystemStatus:
    return SystemStatus(
        workers=list(Worker.objects.order_by("-started_at")),
        queue_answers=is_queue_reachable(),
        jobs_running=Job.objects.filter(state=Job.State.RUNNING).count(),
        jobs_waiting=Job.objects.filter(state=Job.State.QUEUED).count(),
        events_waiting=InboxEvent.objects.filter(error="").count(),
    )
