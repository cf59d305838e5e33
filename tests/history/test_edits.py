import pytest

from catalog.access.models import Grant
from catalog.errors import ForbiddenError, HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.write.entities import add_entity, remove_entity
from catalog.write.properties import ANY_VERSION, EditConflictError, edit_properties, version_of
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
    reader = CatalogReader.unrestricted()
    column = catalog.id("a.x")
    version = version_of(reader.written_by_hand(column))
    catalog.describe("a.x", "first")
    with pytest.raises(EditConflictError) as conflict:
        edit_properties(reader, column, {"description": ["second"]}, version, EDITOR)
    assert conflict.value.theirs == ["first"]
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


@pytest.fixture
def restricted_steward(catalog, cast):
    """Sees table b, whose column has a hand-written expression that quotes a hidden table."""
    catalog.load("payroll.salary > b.x")
    written = {"expression": ["payroll.salary * 2"]}
    edit_properties(CatalogReader.unrestricted(), catalog.id("b.x"), written, ANY_VERSION, EDITOR)
    Grant.objects.create(user=cast.steward.user, entity_id=catalog.id("b"))
    reader = CatalogReader.for_user(cast.steward.user)
    assert reader.written_by_hand(catalog.id("b.x")) == {}
    return reader


def test_an_edit_keeps_the_code_that_its_author_may_not_read(catalog, restricted_steward):
    edit_properties(restricted_steward, catalog.id("b.x"), {"description": ["ours"]}, "", EDITOR)
    expected = {"description": "ours", "expression": "payroll.salary * 2"}
    assert catalog.show("b.x")["properties"] == expected


@pytest.mark.parametrize("version", ["", ANY_VERSION])
@pytest.mark.parametrize("values", [[], ["0"], ["payroll.salary * 2"]])
def test_hidden_code_is_neither_overwritten_nor_shown_as_a_conflict(
    catalog, restricted_steward, version, values
):
    changes = {"expression": values}
    with pytest.raises(ForbiddenError, match="hidden from you"):
        edit_properties(restricted_steward, catalog.id("b.x"), changes, version, EDITOR)
    assert catalog.show("b.x")["properties"] == {"expression": "payroll.salary * 2"}


def test_adding_a_vanished_column_again_keeps_its_hidden_code(catalog, restricted_steward):
    catalog.load("payroll.salary", "b")
    add_entity(restricted_steward.latest(), catalog.id("b"), "x", "Column", {}, EDITOR)
    assert catalog.show("b.x")["properties"] == {"expression": "payroll.salary * 2"}
