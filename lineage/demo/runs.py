"""The demo's one running program, which tidies a list of passengers every night."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from catalog.database.lock import write_lock
from lineage.formats.runs.recordings import report_of_recording
from lineage.runs.inbox import apply_events

_NIGHTS = 3


def _operation(name: str, kind: str, description: str, **sides: object) -> dict[str, Any]:
    return {"name": name, "type": kind, "description": description, **sides}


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
    nights = [timezone.now() - timedelta(days=ago, hours=1) for ago in range(_NIGHTS)]
    program = {"program": "Tidy passengers", "namespace": "Travel desk", "operations": _OPERATIONS}
    recordings = (program | {"run": f"night-{n:%Y-%m-%d}", "time": n.timestamp()} for n in nights)
    with write_lock():
        apply_events(map(report_of_recording, recordings), author)
