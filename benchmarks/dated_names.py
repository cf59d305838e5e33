"""Runs a job that writes a new dated table each day, and prints what early and late runs cost."""

import json
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from headwater.startup import start

_COLUMNS = [f"column_{number}" for number in range(8)]
_WARMING = 5
_TIMED = 9  # so the early ones are the 6th to the 14th, around the tenth
_FIRST_DAY = datetime(2020, 1, 1, tzinfo=UTC)


def events_of_run(number: int) -> list[dict[str, Any]]:
    """A START that names the datasets, and a COMPLETE that adds schemas and column lineage."""
    day = _FIRST_DAY + timedelta(days=number)
    source = {"namespace": "hive://lake", "name": "shop.orders"}
    target = {"namespace": "hive://lake", "name": f"shop.orders_{day:%Y%m%d}"}
    schema = {"fields": [{"name": name, "type": "int"} for name in _COLUMNS]}
    direct = {"transformations": [{"type": "DIRECT", "subtype": "IDENTITY"}]}
    fields = {name: {"inputFields": [source | direct | {"field": name}]} for name in _COLUMNS}
    run = {"run": {"runId": f"run-{number}"}, "job": {"namespace": "jobs", "name": "snapshot"}}
    started = {
        "eventType": "START",
        "eventTime": day.isoformat(),
        "inputs": [source],
        "outputs": [target],
    }
    completed = {
        "eventType": "COMPLETE",
        "eventTime": (day + timedelta(minutes=5)).isoformat(),
        "inputs": [source | {"facets": {"schema": schema}}],
        "outputs": [target | {"facets": {"schema": schema, "columnLineage": {"fields": fields}}}],
    }
    return [run | started, run | completed]


def seconds_per_event(runs: range) -> list[float]:
    """For each run, the mean time to receive one of its events and apply it as a worker does."""
    from lineage.runs.inbox import apply_inbox, receive_event
    from lineage.runs.models import InboxEvent

    seconds = []
    for number in runs:
        events = events_of_run(number)
        began = time.perf_counter()
        for event in events:
            receive_event(event, "a benchmark")
            apply_inbox()
        seconds.append((time.perf_counter() - began) / len(events))
    assert not InboxEvent.objects.exists()
    return seconds


def load_at_once(runs: range) -> None:
    """Leave the catalog as these runs would, without waiting for each."""
    from catalog.database.lock import write_lock
    from lineage.formats.runs.events import read_event
    from lineage.runs.inbox import apply_events

    with write_lock():
        apply_events([read_event(events_of_run(number)[-1]) for number in runs], "a benchmark")


def main(count: int) -> None:
    early = seconds_per_event(range(_WARMING + _TIMED))
    load_at_once(range(len(early), count))
    late = seconds_per_event(range(count, count + _WARMING + _TIMED))
    print(json.dumps([statistics.median(each[_WARMING:]) for each in (early, late)]))


if __name__ == "__main__":
    start()
    main(int(sys.argv[1]))
