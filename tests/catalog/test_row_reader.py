"""Small writes read a few rows, and must find there what the snapshot has."""

import contextlib
import random

import pytest

from catalog.errors import HeadwaterError
from catalog.models import Entity, Revision, Source
from catalog.read.lookup import RowLookup, SnapshotLookup
from catalog.read.reader import CatalogReader
from catalog.read.rows import RowReader
from catalog.vocabulary import Strength
from tests.support.estate import Estate

NAMES = ["a", "a.x", "a.y", "A.x", "b.x", "job.x"]
SOURCE_KINDS = {"scan": Source.Kind.FILES, "other": Source.Kind.FILES, "list": Source.Kind.LIST}


def commit_at_random(catalog, rng):
    source = rng.choice(list(SOURCE_KINDS))
    names = rng.sample(NAMES, rng.randint(1, 4))
    estate = Estate(*names, properties={name: {"description": source} for name in names})
    strength = rng.choice([Strength.DECLARES, Strength.DECLARES, Strength.MENTIONS])
    for name, row in estate.rows.items():
        estate.amend(row, strength=strength)
        if name in ("a", "b") and rng.random() < 0.4:
            estate.amend(row, type=rng.choice(["View", "Script"]))
    if rng.random() < 0.3:
        estate.entity(estate.rows[""], "a", "Procedure")
    catalog.commit(estate, source, source_kind=SOURCE_KINDS[source], add=rng.random() < 0.3)


def change_at_random(catalog, rng):
    action = rng.choice(["commit", "commit", "edit", "rename", "undo"])
    with contextlib.suppress(HeadwaterError):
        if action == "commit":
            commit_at_random(catalog, rng)
        elif action == "edit":
            catalog.describe(rng.choice(NAMES), "by hand")
        elif action == "rename":
            catalog.rename(rng.choice(NAMES), rng.choice("abxy"))
        else:
            catalog.undo(Revision.next_id() - 1)


def assert_rows_agree_with_snapshot():
    reader = CatalogReader.unrestricted()
    rows = RowReader()
    for entity in Entity.objects.order_by("-id").values_list("id", flat=True):
        rows.load([entity])
        assert rows.is_alive(entity) == reader.can_see(entity)
        if reader.can_see(entity):
            assert rows.describe(entity) == reader.describe_one(entity)
            assert rows.properties(entity) == reader.properties([entity])[entity].values

    by_rows = RowLookup(rows)
    by_snapshot = SnapshotLookup.for_reader(reader)
    for parent in reader.descendants([0]).tolist():
        assert by_rows.children(parent) == by_snapshot.children(parent)
        for name in "abxy":
            expected = by_snapshot.children_named(parent, name)
            assert set(by_rows.children_named(parent, name)) == set(expected)


@pytest.mark.parametrize("seed", range(6))
def test_rows_and_snapshot_agree_after_any_changes(catalog, seed):
    rng = random.Random(seed)
    commit_at_random(catalog, rng)
    for _ in range(12):
        change_at_random(catalog, rng)
        assert_rows_agree_with_snapshot()
