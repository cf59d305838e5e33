"""What is derived from a revision is built once, and today's outlasts any look at the past."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from catalog.read.reader import CatalogReader
from lineage.tags import holders as propagation
from lineage.tags import suggestions
from lineage.tags.cache import SnapshotCache
from lineage.tags.entity_tags import entity_tags_of


def spy_on(monkeypatch, module, name):
    spy = Mock(wraps=getattr(module, name))
    monkeypatch.setattr(module, name, spy)
    return spy


def read_tags(at=None):
    return entity_tags_of(CatalogReader.unrestricted(at))


@pytest.fixture
def history(catalog):
    """Revisions 2 to 5 each have the tag, and other lineage."""
    catalog.load("a.email > b.x")
    catalog.tag("a.email")
    for table in "cde":
        catalog.load("a.email > b.x", f"a.email > {table}.x")


def test_reading_the_past_keeps_todays_tags(history, monkeypatch):
    read_tags()
    tomorrow = timezone.localdate() + timedelta(days=1)
    for moment in (2, 3, 4, tomorrow, tomorrow + timedelta(days=1)):
        read_tags(moment)
    loads = spy_on(monkeypatch, propagation, "read_rows")
    read_tags()
    assert not loads.called


def test_reading_the_past_keeps_todays_guesses(history, monkeypatch):
    for moment in (None, 2, 3, 4):
        suggestions.suggestions(read_tags(moment))
    guesses = spy_on(monkeypatch, suggestions, "guess")
    suggestions.suggestions(read_tags())
    assert not guesses.called


def test_only_a_changed_tag_flows_again_even_after_a_look_at_the_past(
    catalog, history, monkeypatch
):
    read_tags()
    read_tags(2)
    catalog.tag("b.x", "Phone")
    flows = spy_on(monkeypatch, propagation, "spread_from")
    read_tags()
    assert [call.args[1].tolist() for call in flows.call_args_list] == [[catalog.id("b.x")]]


def test_requests_share_one_build_and_a_past_one_holds_up_nobody(catalog):
    cache = SnapshotCache()
    today = CatalogReader.unrestricted().snapshot
    past = replace(today, is_latest=False)
    has_started = threading.Event()
    may_finish = threading.Event()

    def build_slowly():
        has_started.set()
        assert may_finish.wait(30)
        return "past"

    build = Mock(wraps=build_slowly)
    with ThreadPoolExecutor(4) as pool:
        waiting = [pool.submit(cache.get, past, 1, build) for _ in range(4)]
        assert has_started.wait(30)
        assert cache.get(today, 2, lambda: "today") == "today"
        may_finish.set()
    assert [future.result() for future in waiting] == ["past"] * 4
    assert build.call_count == 1
