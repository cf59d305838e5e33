import gzip
import json
import urllib.request
import uuid
from urllib.parse import quote

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client import event_v2 as ol
from openlineage.client.transport.http import HttpConfig, HttpTransport

from catalog.access.tokens import issue_token
from catalog.errors import BadInputError
from catalog.write.commit import CommitOptions
from headwater.recorder import Recorder
from lineage.formats.files import files_at
from lineage.imports.files import ReadOptions, import_files
from lineage.runs.inbox import apply_inbox
from lineage.runs.models import InboxEvent
from tests.support.events import event
from tests.support.needs import sample
from tests.support.servers import wait_until

JSON = "application/json"
GOOD = event("COMPLETE", ["a"], ["b"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"eventTime": "yesterday"}, "eventTime should be a time"),
        ({"eventType": "DONE"}, "eventType should be"),
        ({"job": None}, "job is missing."),
        ({"run": {}}, "run.runId is missing."),
        ({"inputs": [{"namespace": "db", "name": " "}]}, "inputs[0].name must not be empty."),
        (
            {"outputs": [{"namespace": "n", "name": "n", "facets": {"schema": {"fields": 1}}}]},
            "outputs[0].facets.schema.fields",
        ),
    ],
)
def test_a_malformed_event_gets_a_400_that_names_the_field(cast, change, message):
    answer = cast.steward.post("/api/v1/lineage", GOOD | change, JSON)
    assert (answer.status_code, message in answer.json()["detail"]) == (400, True)
    assert not InboxEvent.objects.exists()


def test_a_batch_takes_the_good_events_and_lists_the_bad(catalog, cast):
    odd = event("COMPLETE", ["nul\0.\ud800"], ["b"], job="odd")
    answer = cast.steward.post("/api/v1/lineage/batch", [GOOD, [], odd], JSON).json()
    assert (answer["status"], [f["index"] for f in answer["failed_events"]]) == (
        "partial_success",
        [1],
    )
    assert apply_inbox() == 2
    assert not InboxEvent.objects.exists()
    assert {"a", "load", "odd"} < set(catalog.impact("b", upstream=True))


def test_the_first_reader_after_an_event_builds_nothing(catalog, cast, settings):
    def cached():
        return {file.name for file in (settings.HOME / "cache").glob("*.arrow")}

    cast.steward.post("/api/v1/lineage", GOOD, JSON)
    apply_inbox()
    prepared = cached()
    assert cast.steward.get("/api/v1/impact?entity=a").json()["total"] == 2
    assert cast.steward.get("/api/v1/search?q=load").json()["total"] == 1
    assert cached() == prepared


def test_an_event_that_cannot_be_applied_is_kept_and_holds_up_no_other(catalog, cast):
    catalog.load("x", source="job taken in jobs")
    cast.steward.post("/api/v1/lineage/batch", [event(job="taken"), GOOD], JSON)
    apply_inbox()
    assert "b" in catalog.impact("a")
    (finding,) = cast.admin.get("/api/v1/health?kind=unapplied_report").json()["findings"]
    assert "taken by another kind of source" in finding["message"]


def test_a_pipelines_token_can_only_send_events(cast):
    _, token = issue_token(cast.steward.user, by="a test", reports_only=True)
    headers = {"Authorization": f"Bearer {token}"}
    assert cast.nobody.post("/api/v1/lineage", GOOD, JSON, headers=headers).status_code == 202
    assert cast.nobody.get("/api/v1/search?q=a", headers=headers).status_code == 403
    assert cast.viewer.post("/api/v1/lineage", GOOD, JSON).status_code == 403


@pytest.mark.parametrize(
    ("folder", "start", "end"),
    [
        (
            "airflow-postgres",
            "top_delivery_times.order_placed_on",
            "popular_orders_day_of_week.order_day_of_week",
        ),
        ("dbt-duckdb", "raw_passengers.email", "stg_passengers.email_hash"),
        ("dbt-duckdb", "raw_bookings.status", "stg_bookings.fare"),
        ("dbt-spark", "source_table.id", "target_table.day"),
        ("marquez-envelopes", "input-1", "output-1"),
        ("marquez-food-delivery", "public.menus", "popular_orders_day_of_week"),
        ("spark-bigquery", "shakespeare.word", ".word"),
        ("spark-clickhouse", "", ""),
        ("spark-hive-table", "t1.a", "t2.a"),
        ("flink-kafka", "", ""),
        ("starrocks", "", ""),
    ],
)
def test_every_sample_set_loads_and_loads_again_unchanged(catalog, cast, folder, start, end):
    path = sample(f"openlineage/{folder}")
    assert catalog.import_path(path).revision
    assert catalog.import_path(path).revision is None
    assert not start or any(name.endswith(end) for name in catalog.impact(start))
    job = cast.viewer.get("/api/v1/search?q=type:job").json()["results"][0]
    assert cast.viewer.get(f"/entities/{job['id']}/runs").status_code == 200


def test_a_file_of_events_is_previewed_and_a_bad_line_is_named(catalog, tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text(f"{json.dumps(GOOD)}\n")
    result = import_files(
        files_at([path]), CommitOptions("events", "a test", dry_run=True), ReadOptions()
    )
    assert (result.change.edges.added, catalog.names()) == (1, set())
    path.write_text(f"{json.dumps(GOOD)}\n\n{{broken\n")
    with pytest.raises(BadInputError) as raised:
        catalog.import_path(path)
    assert ([problem.line for problem in raised.value.problems], catalog.names()) == ([3], set())


def test_real_clients_send_events_and_nothing_is_lost_while_no_worker_runs(installation):
    token = installation.admin_token()
    installation.serve("--no-worker")
    auth = {"type": "api_key", "apiKey": token}
    config = HttpConfig.from_dict({"url": installation.url, "auth": auth, "compression": "gzip"})
    client = OpenLineageClient(transport=HttpTransport(config))
    run = ol.Run(str(uuid.uuid4()))
    common = {"eventTime": "2026-01-01T00:00:00Z", "run": run, "job": ol.Job("jobs", "first")}
    client.emit(
        ol.RunEvent(eventType=ol.RunState.START, inputs=[ol.InputDataset("db", "start")], **common)
    )
    client.emit(
        ol.RunEvent(eventType=ol.RunState.COMPLETE, outputs=[ol.OutputDataset("db", "a")], **common)
    )
    packed = gzip.compress(json.dumps(GOOD).encode())
    headers = {"Authorization": f"Bearer {token}", "Content-Encoding": "gzip", "Content-Type": JSON}
    chunked = urllib.request.Request(
        f"{installation.url}/api/v1/lineage", iter([packed[:9], packed[9:]]), headers
    )
    with urllib.request.urlopen(chunked) as answer:
        assert answer.status == 202
    recorder = Recorder("copy", "db")
    recorder.read("Read", "b", ["x"])
    recorder.write("Write", "end", ["x"])
    assert recorder.send(installation.url, token) == []
    installation.start("worker")

    def reached():
        answer = installation.request(f"/api/v1/impact?entity={quote('/db/start')}", token)[1]
        return {row["path"] for row in answer.get("results", [])}

    wait_until(lambda: "/db/end" in reached())
    assert installation.json("runs", "first")["results"][0]["state"] == "complete"
