"""What an earlier release stored still opens, and gives the answers that the release gave."""

import os
from functools import cached_property

import pytest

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


class Replay:
    """Sends the recorded requests once, in their order, whichever tests are chosen."""

    def __init__(self, client, origin, recorded):
        self.client = client
        self.origin = origin
        self.recorded = recorded

    @cached_property
    def before_worker(self):
        return self._replay(self.recorded["before worker"], wait=False)

    @cached_property
    def with_worker(self):
        assert self.before_worker
        start_worker(self.client, self.origin)
        return self._replay(self.recorded["with worker"], wait=True)

    def _replay(self, topics, *, wait):
        """Gives each topic's requests, each with its recorded answer and today's."""
        replayed = {}
        for topic, exchanges in topics.items():
            requests = [Request(**exchange["request"]) for exchange in exchanges]
            recorded = [exchange["answer"] for exchange in exchanges]
            today = send_all(self.client, requests, wait=wait)
            replayed[topic] = list(zip(requests, recorded, today, strict=True))
        return replayed


@pytest.fixture(
    scope="module",
    params=[(release, origin) for release in releases() for origin in ORIGINS],
    ids=" ".join,
)
def replay(request, tmp_path_factory):
    release, origin = request.param
    database = "postgresql" if os.environ.get("TEST_DATABASE") == "postgresql" else "sqlite"
    postgresql = request.getfixturevalue("postgresql") if database == "postgresql" else None
    recording = Recording(release, database)
    client = recording.open(origin, tmp_path_factory.mktemp(origin), postgresql)
    with client.installation:
        client.installation.serve("--no-worker")
        yield Replay(client, origin, read_json(recording.answers)[origin])


def assert_nothing_is_lost(exchanges):
    lost = [
        f"{request}: {loss}"
        for request, recorded, today in exchanges
        for loss in losses(recorded, today)
    ]
    if lost:
        pytest.fail("\n".join([f"{len(lost)} differences:", *lost[:_MOST_SHOWN]]), pytrace=False)


def test_commands_and_the_api_give_an_admin_the_same_answers(replay):
    topics = replay.before_worker
    assert_nothing_is_lost([*topics["commands"], *topics["admin's API"]])


def test_a_restricted_viewer_sees_the_same(replay):
    assert_nothing_is_lost(replay.before_worker["viewer's API"])


@pytest.mark.parametrize("protocol", ["Atlas", "DataWorks", "CDAP"])
def test_other_catalogs_clients_get_the_same_answers(replay, protocol):
    assert_nothing_is_lost(replay.before_worker[protocol])


def test_pages_open_with_the_old_password_and_keep_their_forms(replay):
    assert_nothing_is_lost(replay.before_worker["pages"])


def test_a_preview_can_be_applied_and_a_refused_import_retried(replay):
    assert_nothing_is_lost(replay.before_worker["undecided imports"])


def test_the_worker_finishes_what_was_waiting(replay):
    assert_nothing_is_lost(replay.with_worker["waiting work"])


def test_sending_the_same_reports_again_makes_no_revision(replay):
    exchanges = replay.with_worker["repeated reports"]
    before, *_, after = (today["body"] for _, _, today in exchanges)
    assert after["total"] == before["total"]
    assert_nothing_is_lost(exchanges)


def test_new_runs_add_to_the_lineage_of_stored_ones(replay):
    assert_nothing_is_lost(replay.with_worker["new runs"])


def test_old_sources_and_revisions_can_be_changed(replay):
    assert_nothing_is_lost(replay.with_worker["later edits"])
