import pytest

from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.write.entities import add_entity, remove_entity
from catalog.write.properties import EditConflictError, edit_properties, version_of
from tests.support.estate import EDITOR


def test_what_a_person_added_outlasts_the_same_bundle_which_makes_no_revision(catalog):
    bundle = {"properties": {"a.x": {"description": "scanned"}}}
    catalog.load("a.x > b.x", "c.x", **bundle)
    catalog.link("b.x", "c.x")
    catalog.describe("a.x", "ours")
    catalog.tag("a.x")
    assert catalog.load("a.x > b.x", "c.x", **bundle).revision is None
    assert catalog.show("a.x")["properties"] == {"description": "ours"}
    assert catalog.inheritors() == {"b.x", "c.x"}
    catalog.describe("a.x", "")
    assert catalog.show("a.x")["properties"] == {"description": "scanned"}


def test_a_described_column_goes_when_it_is_dropped_and_returns_described(catalog):
    catalog.load("a.x", "a.y")
    catalog.describe("a.y", "ours")
    catalog.load("a.x")
    assert catalog.names() == {"a", "a.x"}
    catalog.load("a.x", "a.y")
    assert catalog.show("a.y")["properties"] == {"description": "ours"}


def test_two_people_do_not_overwrite_one_text_but_may_edit_two(catalog):
    catalog.load("a.x")
    reader, column = CatalogReader.unrestricted(), catalog.id("a.x")
    version = version_of(reader.written_by_hand(column))
    catalog.describe("a.x", "first")
    with pytest.raises(EditConflictError) as refusal:
        edit_properties(reader, column, {"description": ["second"]}, version, EDITOR)
    assert refusal.value.theirs == ["first"]
    edit_properties(reader, column, {"owner": ["finance"]}, version, EDITOR)
    assert catalog.show("a.x")["properties"] == {"description": "first", "owner": "finance"}


def test_a_hand_made_entity_stays_until_a_person_removes_it(catalog):
    catalog.load("a.x")
    _, table = add_entity(
        CatalogReader.unrestricted(), catalog.id("/P"), "sheet", "table", {}, EDITOR
    )
    add_entity(CatalogReader.unrestricted(), table, "x", "Column", {}, EDITOR)
    catalog.link("a.x", "sheet.x")
    catalog.describe("sheet", "kept by finance")
    catalog.load("a.x", "a.y")
    assert (catalog.show("sheet")["type"], set(catalog.impact("a.x"))) == ("Table", {"sheet.x"})
    with pytest.raises(HeadwaterError, match="already something named"):
        add_entity(CatalogReader.unrestricted(), table, "x", "Column", {}, EDITOR)
    with pytest.raises(HeadwaterError, match="was imported"):
        remove_entity(CatalogReader.unrestricted(), catalog.id("a"), EDITOR)
    remove_entity(CatalogReader.unrestricted(), table, EDITOR)
    assert catalog.names() == {"a", "a.x", "a.y"}


def curated(catalog):
    catalog.load("a.old > b.x", "c.x")
    catalog.tag("a.old")
    catalog.describe("a.old", "ours")
    catalog.link("a.old", "c.x")


@pytest.mark.parametrize("before_the_import", [True, False])
def test_a_rename_carries_peoples_work(catalog, before_the_import):
    curated(catalog)
    steps = [lambda: catalog.rename("a.old", "new"), lambda: catalog.load("a.new > b.x", "c.x")]
    for step in steps if before_the_import else reversed(steps):
        step()
    assert catalog.names() == {"a", "a.new", "b", "b.x", "c", "c.x"}
    assert catalog.show("a.new")["properties"] == {"description": "ours"}
    assert catalog.inheritors() == {"b.x", "c.x"}
    assert catalog.id("a.old") == catalog.id("a.new")
    assert set(catalog.impact("a.old", at=4)) == {"b.x", "c.x"}


def test_a_late_import_of_the_old_name_follows_until_it_declares_both(catalog):
    curated(catalog)
    catalog.rename("a.old", "new")
    assert catalog.load("a.old > b.x", "c.x").revision is None
    catalog.load("a.old > b.x", "a.new", "c.x")
    assert (set(catalog.impact("a.old")), set(catalog.impact("a.new"))) == ({"b.x"}, {"c.x"})


def test_a_renamed_table_takes_its_columns_and_can_be_renamed_back(catalog):
    curated(catalog)
    column = catalog.id("a.old")
    catalog.rename("a", "z")
    assert catalog.show("z.old")["tags"] == ["PII"]
    catalog.rename("z", "a")
    assert (catalog.id("a.old"), catalog.inheritors()) == (column, {"b.x", "c.x"})


def test_undoing_a_rename_puts_everything_back(catalog):
    curated(catalog)
    undone = catalog.undo(catalog.rename("a", "z"))
    assert catalog.diff(4, undone)["totals"] == catalog.diff(4, 4)["totals"]
    assert catalog.show("a.old")["tags"] == ["PII"]
