"""OpenLineage events in a line each. Datasets lie in the namespace `db`, and jobs in `jobs`."""

from datetime import UTC, datetime, timedelta

from catalog.database.lock import write_lock
from lineage.formats.runs.events import read_event
from lineage.runs.inbox import apply_events

EPOCH = datetime(2026, 1, 1, tzinfo=UTC)


def dataset(name, namespace="db", columns="", **facets):
    schema = {"schema": {"fields": [{"name": n} for n in columns.split()]}} if columns else {}
    return {"namespace": namespace, "name": name, "facets": schema | facets}


def reference(field, *types, **how):
    table, _, column = field.rpartition(".")
    transformations = [{"type": kind, **how} for kind in types]
    return {"namespace": "db", "name": table, "field": column, "transformations": transformations}


def made_from(name, whole=(), **fields):
    lineage = {column: {"inputFields": [source]} for column, source in fields.items()}
    return dataset(name, columnLineage={"fields": lineage, "dataset": list(whole)})


def event(
    kind="COMPLETE",
    inputs=(),
    outputs=(),
    *,
    job="load",
    run=None,
    day=0,
    run_facets=None,
    **facets,
):
    return {
        "eventType": kind,
        "eventTime": (EPOCH + timedelta(days=day, minutes=kind != "START")).isoformat(),
        "run": {"runId": run or f"{job}-{day}", "facets": run_facets},
        "job": {"namespace": "jobs", "name": job, "facets": facets},
        "inputs": _datasets(inputs),
        "outputs": _datasets(outputs),
    }


def _datasets(given):
    return [dataset(each) if isinstance(each, str) else each for each in given]


def send(*events):
    """Apply the events one at a time, and return the number of revisions that they made."""
    made = 0
    for each in events:
        with write_lock():
            results = apply_events([read_event(each)], "a test")
        made += len([result for result in results if result.revision])
    return made
