"""Which workers are alive, and what waits for them."""

import os
import socket
from datetime import datetime, timedelta

from django.utils import timezone

from lineage.jobs.models import Worker

_REMEMBERED = timedelta(days=1)


def show_life(started_at: datetime) -> None:
    now, own = timezone.now(), {"host": socket.gethostname()[:255], "process": os.getpid()}
    if not Worker.objects.filter(**own, started_at=started_at).update(seen_at=now):
        Worker.objects.filter(seen_at__lt=now - _REMEMBERED).delete()
        Worker.objects.create(**own, started_at=started_at, seen_at=now)
