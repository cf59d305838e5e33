"""What the estate's pipelines report. Between them, they fill every field that is stored."""

LAKE = "s3://lake"
DATABASE = "postgres://db:5432"
ALIASED = "snowflake://analytics"


def _dataset(namespace, name, **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def _field(namespace, name, field, *transformations):
    return {
        "namespace": namespace,
        "name": name,
        "field": field,
        "transformations": list(transformations),
    }


def _schema(*names):
    return {"fields": [{"name": name, "type": "text"} for name in names]}


def _event(kind, time, job, run, *, inputs=(), outputs=(), job_facets=None, run_facets=None):
    return {
        "eventType": kind,
        "eventTime": f"2025-03-{time}:00Z",
        "run": {"runId": run, "facets": run_facets or {}},
        "job": {"namespace": "airflow", "name": job, "facets": job_facets or {}},
        "inputs": list(inputs),
        "outputs": list(outputs),
    }


_MASKED = {"type": "DIRECT", "subtype": "TRANSFORMATION", "description": "sha(x)", "masking": True}
_COPIED = {"type": "DIRECT", "subtype": "IDENTITY"}
_FILTERED = {"type": "INDIRECT", "subtype": "FILTER"}

_VISITS = _dataset(
    DATABASE,
    "web.public.visits",
    schema={
        "fields": [
            {"name": "visitor", "type": "text", "description": "Who came.", "ordinal_position": 2},
            {"name": "day", "type": "date", "ordinal_position": 1},
            {"name": "device", "ordinal_position": 3, "fields": [{"name": "model"}]},
        ]
    },
    documentation={"description": "One row for each visit."},
    ownership={"owners": [{"name": "Web team"}]},
    tags={"tags": [{"key": "tier", "value": "gold"}, {"key": "tracked", "field": "visitor"}]},
)
_VISITORS = _dataset(
    LAKE,
    "visitors",
    schema=_schema("visitor_hash", "day"),
    symlinks={"identifiers": [{"namespace": "hive://metastore", "name": "lake.visitors"}]},
    columnLineage={
        "fields": {
            "visitor_hash": {
                "inputFields": [_field(DATABASE, "web.public.visits", "visitor", _MASKED)]
            },
            "day": {"inputFields": [_field(DATABASE, "web.public.visits", "day", _COPIED)]},
        },
        "dataset": [_field(DATABASE, "web.public.visits", "day", _FILTERED)],
    },
)
_OLDER_LINEAGE = {
    "inputFields": [_field(LAKE, "visitors", "visitor_hash")],
    "transformationType": "MASKED",
    "transformationDescription": "left(x, 4)",
}
_RENAME = {
    "lifecycleStateChange": "RENAME",
    "previousIdentifier": {"namespace": LAKE, "name": "cohorts_draft"},
}
_VISITOR_JOB = {
    "documentation": {"description": "Hashes the visitors."},
    "ownership": {"owners": [{"name": "Data platform"}]},
    "tags": {"tags": [{"key": "nightly"}]},
    "jobType": {"processingType": "BATCH", "integration": "SPARK"},
}
_PARENT = {"run": {"runId": "dag-1"}, "job": {"namespace": "airflow", "name": "nightly"}}
_SQL = {
    "query": "INSERT INTO web.public.days SELECT day FROM web.public.visits",
    "dialect": "postgres",
}
_STREAM = {
    "processingType": "STREAMING",
    "integration": "FLINK",
    "emissionPattern": {"eventContentMode": "COMPLETE_SNAPSHOT"},
}
_DECLARED = {
    "inputs": [{"namespace": LAKE, "name": "visitors"}],
    "fields": {"day": {"inputs": [_field(LAKE, "visitors", "day", _COPIED)]}},
}
_PUBLISHED = {
    "namespace": LAKE,
    "name": "published",
    "inputs": [{"namespace": LAKE, "name": "cohorts"}, {"type": "JOB"}],
}

EVENTS = [
    _event("START", "01T00:59", "nightly", "dag-1"),
    _event("START", "01T01:00", "hash_visitors", "hash-1", run_facets={"parent": _PARENT}),
    _event(
        "COMPLETE",
        "01T01:05",
        "hash_visitors",
        "hash-1",
        inputs=[_VISITS],
        outputs=[_VISITORS],
        job_facets=_VISITOR_JOB,
    ),
    _event(
        "FAIL",
        "02T01:05",
        "hash_visitors",
        "hash-2",
        run_facets={"errorMessage": {"message": "Out of memory"}},
    ),
    _event(
        "COMPLETE",
        "01T02:00",
        "draft_cohorts",
        "draft-1",
        inputs=[_dataset(ALIASED, "analytics.marts.customer_value")],
        outputs=[_dataset(LAKE, "cohorts_draft"), _dataset(LAKE, "scratch")],
    ),
    _event(
        "COMPLETE",
        "02T02:00",
        "build_cohorts",
        "cohorts-1",
        inputs=[_dataset(LAKE, "visitors")],
        outputs=[
            _dataset(
                LAKE,
                "cohorts",
                lifecycleStateChange=_RENAME,
                columnLineage={"fields": {"cohort": _OLDER_LINEAGE}},
            ),
            _dataset(LAKE, "leftovers", lifecycleStateChange={"lifecycleStateChange": "DROP"}),
        ],
    ),
    _event(
        "RUNNING",
        "02T03:00",
        "list_days",
        "days-1",
        inputs=[_dataset(DATABASE, "web.public.visits")],
        outputs=[_dataset(DATABASE, "web.public.days", schema=_schema("day"))],
        job_facets={"sql": _SQL},
    ),
    _event(
        "RUNNING",
        "02T04:00",
        "stream_clicks",
        "stream-1",
        inputs=[_dataset("kafka://broker", "clicks")],
        outputs=[_dataset(LAKE, "clicks")],
        job_facets={"jobType": _STREAM},
    ),
    _event(
        "COMPLETE",
        "02T04:30",
        "count_days",
        "count-1",
        outputs=[_dataset(LAKE, "day_counts", lineage=_DECLARED)],
    ),
    _event(
        "COMPLETE",
        "02T05:00",
        "publish",
        "publish-1",
        job_facets={"lineage": {"entries": [_PUBLISHED]}},
    ),
    {"eventTime": "2025-03-02T06:00:00Z", "dataset": _dataset(LAKE, "calendar", lineage=_DECLARED)},
]
JOBS = sorted({event["job"]["name"] for event in EVENTS if "job" in event})

WAITING_EVENT = _event(
    "COMPLETE",
    "03T01:00",
    "archive",
    "archive-1",
    inputs=[_dataset("ftp://archive", "incoming")],
    outputs=[_dataset("ftp://archive", "kept", schema=_schema("id"))],
)

# Each says little, so the job's lineage must be made again from its stored sightings.
NEW_RUNS = [
    _event("COMPLETE", "04T01:00", job, f"{job}-new", outputs=[_dataset(LAKE, f"{job}_log")])
    for job in JOBS
]

# Each says nothing, so the run's sighting must be made again from its stored facts.
LATE_EVENTS = [
    _event("OTHER", "03T12:00", job, run)
    for job, run in sorted({(e["job"]["name"], e["run"]["runId"]) for e in EVENTS if "run" in e})
]

FIELD_OPERATIONS = {
    "program": "Price tickets",
    "namespace": "booking",
    "run": "price-1",
    "time": 1_740_800_000,
    "operations": [
        {
            "name": "Read",
            "type": "READ",
            "description": "loads tickets",
            "source": {"name": "tickets", "properties": {"format": "csv"}},
            "outputs": ["id", "net", "tax", "note"],
        },
        {"name": "Add", "type": "TRANSFORM", "inputs": ["net", "tax"], "outputs": ["gross"]},
        {"name": "Drop", "type": "TRANSFORM", "inputs": ["note"]},
        {"name": "Stamp", "type": "TRANSFORM", "outputs": ["priced_at"]},
        {
            "name": "Write",
            "type": "WRITE",
            "destination": "prices",
            "inputs": ["id", "gross", "priced_at"],
        },
    ],
}
