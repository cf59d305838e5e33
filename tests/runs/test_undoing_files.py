"""A file of events makes a revision for each job, says so, and is undone as one."""

import json

import pytest

from catalog.errors import ConflictError
from catalog.models import Observation, Revision, Run, Source
from catalog.write.editor import Editor
from lineage.imports.serializers import ImportResultSerializer
from lineage.imports.undo import undo_revision
from lineage.serializers import serialize
from tests.support.events import dataset, event, send

LINKED = dataset(
    "/lake/c",
    "s3://b",
    symlinks={"identifiers": [{"namespace": "db", "name": "c", "type": "TABLE"}]},
)
EVENTS = [
    event("COMPLETE", ["a"], ["b"], job="first", day=5, documentation={"description": "Filed"}),
    event("COMPLETE", ["b"], [LINKED], job="second", day=5),
    {"eventTime": "2026-01-06T00:00:00Z", "dataset": dataset("d", columns="x")},
]


@pytest.fixture
def import_events(catalog, tmp_path):
    def load(events=EVENTS):
        path = tmp_path / "events.jsonl"
        path.write_text("\n".join(map(json.dumps, events)))
        return catalog.import_path(path)

    return load


def undo(revision):
    return undo_revision(revision, Editor("a test"))


def test_the_result_and_the_history_say_what_was_made(import_events, cast):
    answer = serialize(ImportResultSerializer, import_events())
    made = list(Revision.objects.order_by("id").values_list("id", flat=True))
    assert (answer["events"], answer["revisions"], answer["revision"]) == (3, made, made[-1])
    assert set(answer["sources"]) == set(Source.objects.values_list("name", flat=True)) - {"people"}
    assert (
        f"3 events into 3 sources, one for each job, as revisions 1 to {made[-1]}"
        in answer["summary"]
    )
    assert cast.admin.get("/api/v1/revisions").json()["results"][0]["first_of_group"] == 1
    assert "It is part of events.jsonl" in cast.admin.get("/revisions/1").text
    assert f"stands for revisions 1 to {made[-1]}" in cast.admin.get(f"/revisions/{made[-1]}").text
    assert "made no revision" in import_events().about_events


def test_it_is_undone_as_one_and_can_be_imported_again(catalog, import_events, cast):
    revision = import_events().revision
    imported = catalog.names()
    assert cast.steward.post(f"/revisions/{revision}/undo").status_code == 403
    assert cast.admin.post(f"/revisions/{revision}/undo").status_code == 302
    assert (catalog.names(), Run.objects.count(), Observation.objects.count()) == (set(), 0, 0)
    with pytest.raises(ConflictError, match="already undone"):
        undo(revision)
    import_events()
    assert catalog.names() == imported


def test_what_was_undone_does_not_come_back_with_the_next_event(catalog, import_events):
    send(event("START", ["old"], ["b"], job="first", day=5))
    before = catalog.names()
    undo(import_events().revision)
    assert (catalog.names(), Run.objects.get().state_at.minute) == (before, 0)
    send(event("START", ["old"], ["b"], job="first", day=6))
    assert catalog.names() == before
    assert "Filed" not in str(catalog.show("first"))


def test_what_a_later_run_has_shown_too_stays(catalog, import_events):
    revision = import_events().revision
    assert not send(EVENTS[0] | {"run": {"runId": "later"}, "eventTime": "2026-01-09T00:00:00Z"})
    result = undo(revision)
    assert "Other runs have shown" in result.warnings[0]
    assert {"a", "b"} <= catalog.names()
    assert not {"c", "d"} & catalog.names()
    assert [run.key for run in Run.objects.all()] == ["later"]


def test_a_later_change_of_its_jobs_is_in_the_way_and_nothing_is_lost(import_events):
    revision = import_events().revision
    send(event("COMPLETE", ["a"], ["e"], job="first", day=9))
    with pytest.raises(ConflictError, match=f"revision {revision + 1} has since"):
        undo(revision)
    assert Run.objects.count() == 3


def test_undoing_the_undo_brings_the_runs_back(catalog, import_events):
    revision = import_events().revision
    imported = catalog.names()
    undo(undo(revision).revision)
    assert (catalog.names(), Run.objects.count()) == (imported, 2)
    assert not send(*EVENTS)
