"""What an earlier release stored still opens, and gives the answers that the release gave."""

import os
from types import SimpleNamespace

import pytest

from tests.release.additions import without_additions
from tests.release.client import Request
from tests.release.comparison import losses
from tests.release.recordings import (
    ORIGINS,
    Recording,
    read_json,
    releases,
    send_all,
    start_worker,
)

pytestmark = pytest.mark.database

_MOST_SHOWN = 40
_AFTER_REPORTS = ("repeated reports", "new runs", "later edits")
_JOBS = 12  # that report again: those of the 11 events, and one program


@pytest.fixture(
    scope="module",
    params=[(release, origin) for release in releases() for origin in ORIGINS],
    ids=" ".join,
)
def opened(request, tmp_path_factory):
    """A release's home or backup behind today's server, with the answers that the release gave."""
    release, origin = request.param
    database = "postgresql" if os.environ.get("TEST_DATABASE") == "postgresql" else "sqlite"
    postgresql = request.getfixturevalue("postgresql") if database == "postgresql" else None
    recording = Recording(release, database)
    client = recording.open(origin, tmp_path_factory.mktemp(origin), postgresql)
    with client.installation:
        client.installation.serve("--no-worker")
        recorded = read_json(recording.answers)[origin]
        yield SimpleNamespace(client=client, origin=origin, recorded=recorded)


@pytest.fixture(scope="module")
def before_worker(opened):
    return replay(opened.client, opened.recorded["before worker"], wait=False)


@pytest.fixture(scope="module")
def with_worker(opened, before_worker):
    start_worker(opened.client, opened.origin)
    return replay(opened.client, opened.recorded["with worker"], wait=True)


def replay(client, topics, *, wait):
    """Sends each topic's requests in order, and gives each with its recorded answer and today's."""
    replayed = {}
    for topic, exchanges in topics.items():
        requests = [Request(**exchange["request"]) for exchange in exchanges]
        recorded = [exchange["answer"] for exchange in exchanges]
        today = send_all(client, requests, wait=wait)
        replayed[topic] = list(zip(requests, recorded, today, strict=True))
        after_reports = topic in _AFTER_REPORTS
        for exchange in replayed[topic]:
            without_additions(*exchange, after_reports=after_reports)
    return replayed


def assert_nothing_is_lost(exchanges):
    lost = [
        f"{request}: {loss}"
        for request, recorded, today in exchanges
        for loss in losses(recorded, today)
    ]
    if lost:
        pytest.fail("\n".join([f"{len(lost)} differences:", *lost[:_MOST_SHOWN]]), pytrace=False)


def test_commands_and_the_api_give_an_admin_the_same_answers(before_worker):
    assert_nothing_is_lost([*before_worker["commands"], *before_worker["admin's API"]])


def test_a_restricted_viewer_sees_the_same(before_worker):
    assert_nothing_is_lost(before_worker["viewer's API"])


@pytest.mark.parametrize("protocol", ["Atlas", "DataWorks", "CDAP"])
def test_other_catalogs_clients_get_the_same_answers(before_worker, protocol):
    assert_nothing_is_lost(before_worker[protocol])


def test_pages_open_with_the_old_password_and_keep_their_forms(before_worker):
    assert_nothing_is_lost(before_worker["pages"])


def test_a_preview_can_be_applied_and_a_refused_import_retried(before_worker):
    assert_nothing_is_lost(before_worker["undecided imports"])


def test_the_worker_finishes_what_was_waiting(with_worker):
    assert_nothing_is_lost(with_worker["waiting work"])


def test_sending_the_same_reports_again_audits_each_job_once(opened, with_worker):
    exchanges = with_worker["repeated reports"]
    before, *_, after = (today["body"] for _, _, today in exchanges)
    assert after["total"] - before["total"] <= _JOBS
    assert_nothing_is_lost(exchanges)

    sent = [request for request, _, _ in [*exchanges, *with_worker["new runs"]]]
    reports = [request for request in sent if request.method == "POST"]
    count = exchanges[0][0]
    first, *_, last = send_all(opened.client, [count, *reports, count], wait=True)
    assert last["body"]["total"] == first["body"]["total"]


def test_new_runs_add_to_the_lineage_of_stored_ones(with_worker):
    assert_nothing_is_lost(with_worker["new runs"])


def test_old_sources_and_revisions_can_be_changed(with_worker):
    assert_nothing_is_lost(with_worker["later edits"])
