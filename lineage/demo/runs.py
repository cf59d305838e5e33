"""The demo's one running program, which tidies a list of passengers every night."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from catalog.database.lock import write_lock
from lineage.formats.runs.recordings import read_recording
from lineage.runs.inbox import apply_events

_NIGHTS = 3


def _operation(name: str, kind: str, description: str, **ends: object) -> dict[str, Any]:
    return {"name": name, "type": kind, "description": description, **ends}


_OPERATIONS = [
    _operation(
        "Read",
        "READ",
        "loads passengers",
        source="passengerList",
        outputs=["id", "firstName", "lastName", "address"],
    ),
    _operation(
        "Concat",
        "TRANSFORM",
        "joins the names",
        inputs=["firstName", "lastName"],
        outputs=["fullName"],
    ),
    _operation(
        "Normalize", "TRANSFORM", "tidies the address", inputs=["address"], outputs=["address"]
    ),
    _operation(
        "Write",
        "WRITE",
        "stores passengers",
        destination="passenger",
        inputs=["id", "fullName", "address"],
    ),
]


def record_runs(author: str) -> None:
    """Apply an event for each of the program's last few runs."""
    program = {"program": "Tidy passengers", "namespace": "Travel desk", "operations": _OPERATIONS}
    recordings = []
    for days_ago in range(_NIGHTS):
        night = timezone.now() - timedelta(days=days_ago, hours=1)
        recordings.append(program | {"run": f"night-{night:%Y-%m-%d}", "time": night.timestamp()})
    with write_lock():
        apply_events(map(read_recording, recordings), author)
