import uuid

import numpy as np
import pytest

from catalog.batch.builder import BatchBuilder
from catalog.database.bulk import insert
from catalog.database.copy_data import Target, encode
from catalog.errors import HeadwaterError
from catalog.models import Claim, Edge, Entity, EntityType, Revision, Source
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role, Strength
from catalog.write import commit as write_path
from catalog.write.commit import CommitOptions, MassRemovalError, commit
from catalog.write.counts import Counts
from tests.support.estate import Estate

PEOPLE = {"source": "people", "source_kind": Source.Kind.PEOPLE, "add": True}


def exists(name):
    return len(CatalogReader.unrestricted().match(name)) > 0


def siblings(*named_types, strength=Strength.DECLARES, **properties):
    builder = BatchBuilder()
    provider = builder.provider("P", strength=strength)
    for name, type_name in named_types:
        builder.entity(provider, name, type_name, properties, strength=strength)
    return builder


def test_counts_leave_out_the_provider(catalog):
    result = catalog.load("a.x > b.x")
    assert (result.revision, result.change.entities) == (1, Counts(added=4))
    assert result.change.edges == Counts(added=1)


def test_no_difference_makes_no_revision(catalog):
    catalog.load("a.x > b.x", "c.x")
    assert catalog.load("c.x", "b.x", "a.x > b.x").revision is None
    assert Revision.objects.count() == 1


def test_a_dropped_edge_ends_and_is_still_there_at_the_earlier_revision(catalog):
    catalog.load("a.x > b.x > c.x")
    assert catalog.load("a.x > b.x", "c.x").change.edges == Counts(removed=1)
    assert set(catalog.impact("a.x")) == {"b.x"}
    assert set(catalog.impact("a.x", at=1)) == {"b.x", "c.x"}
    assert Edge.objects.count() == 2


def test_an_edge_stays_while_any_source_claims_it(catalog):
    catalog.load("a.x > b.x", source="one")
    catalog.load("a.x > b.x", source="two")
    catalog.load("a.x", "b.x", source="one")
    assert set(catalog.impact("a.x")) == {"b.x"}


def test_a_column_that_vanishes_and_returns_keeps_its_id_and_others_edges(catalog):
    catalog.load("a.x", "b.x", "b.y")
    first_id = catalog.id("b.x")
    other = BatchBuilder()
    root = other.provider("P", strength=Strength.REFERS)
    ends = [
        other.entity(
            other.entity(root, table, "Table", strength=Strength.REFERS),
            "x",
            "Column",
            {"description": "kept"},
            strength=Strength.REFERS,
        )
        for table in "ab"
    ]
    other.edge(*ends)
    catalog.commit(other, **PEOPLE)

    catalog.load("a.x", "b.y")
    assert not exists("b.x")
    assert catalog.impact("a.x") == {}
    catalog.load("a.x", "b.x", "b.y")
    assert catalog.id("b.x") == first_id
    assert catalog.show("b.x")["properties"] == {"description": "kept"}
    assert set(catalog.impact("a.x")) == {"b.x"}


def test_a_column_that_another_source_declares_goes_with_its_table(catalog):
    catalog.load("a.x", "b.x")
    builder = BatchBuilder()
    provider = builder.provider("P", strength=Strength.MENTIONS)
    table = builder.entity(provider, "a", "Table", strength=Strength.MENTIONS)
    builder.entity(table, "y", "Column")
    catalog.commit(builder, "extra")
    assert exists("a.y")
    catalog.load("b.x")
    assert not exists("a.y")
    catalog.load("a.x", "b.x")
    assert exists("a.y")


def test_a_view_that_comes_back_as_a_table_is_the_same_entity(catalog):
    catalog.commit(siblings(("orders", "View")))
    before = catalog.id("orders")
    assert catalog.commit(siblings(("orders", "Table"))).change.entities == Counts(changed=1)
    assert (catalog.id("orders"), catalog.show("orders")["type"]) == (before, "Table")


def test_namesakes_of_one_source_are_told_apart_by_type(catalog):
    catalog.commit(siblings(("load", "Table")))
    table = catalog.id("load")
    catalog.commit(siblings(("load", "Procedure"), ("load", "Table")))
    procedure = catalog.id("/P/load[Procedure]")
    assert catalog.show("/P/load[Table]")["path"] == "/P/load[Table]"
    assert catalog.id("/P/load[Table]") == table != procedure
    assert catalog.commit(siblings(("load", "Table"), ("load", "Procedure"))).revision is None
    catalog.commit(siblings(("load", "Procedure")))
    assert (catalog.id("load"), catalog.show("load")["path"]) == (procedure, "/P/load")


def test_adding_a_namesake_of_another_role_keeps_both(catalog):
    catalog.commit(siblings(("load", "Table")))
    catalog.commit(siblings(("load", "Procedure")), add=True)
    assert [child["type"] for child in catalog.show("/P")["children"]] == ["Table", "Procedure"]


def test_adding_keeps_claims_and_gathers_property_values(catalog):
    catalog.load("a.x > b.x", properties={"a": {"seen": "scan", "note": "old"}})
    catalog.load("a.x > c.x", properties={"a": {"seen": "script"}}, add=True)
    assert set(catalog.impact("a.x")) == {"b.x", "c.x"}
    assert catalog.show("a")["properties"] == {"note": "old", "seen": ["scan", "script"]}
    assert (
        catalog.load("a.x > c.x", properties={"a": {"seen": "script"}}, add=True).revision is None
    )


def test_mentions_sustain_only_what_was_never_declared(catalog):
    catalog.commit(siblings(("dropped", "Table"), ("kept", "Table")))
    mentions = siblings(("dropped", "Table"), ("seen", "Table"), strength=Strength.MENTIONS)
    catalog.commit(mentions, "runs")
    catalog.commit(siblings(("kept", "Table")))
    assert (exists("dropped"), exists("seen")) == (False, True)


def test_a_property_comes_from_people_then_declarers_by_name_then_mentioners(catalog):
    table = ("t", "Table")
    catalog.commit(siblings(table, strength=Strength.MENTIONS, a="0", b="0", c="0", d="0"), "0")
    catalog.commit(siblings(table, a="first", b="first"), "first")
    catalog.commit(siblings(table, a="second", b=["x", "y"], c="second"), "second")
    catalog.commit(siblings(table, strength=Strength.REFERS, a="person"), **PEOPLE)
    assert catalog.show("t")["properties"] == {"a": "person", "b": "first", "c": "second", "d": "0"}


def test_an_edge_that_a_person_hid_stays_hidden_after_the_next_import(catalog):
    catalog.load("a.x > b.x")
    denial = Estate("a.x", "b.x")
    denial.edge(denial.rows["a.x"], denial.rows["b.x"], hidden=True)
    catalog.commit(denial, **PEOPLE)
    catalog.load("a.x > b.x", "a.x > c.x")
    assert set(catalog.impact("a.x")) == {"c.x"}


def test_removing_over_half_needs_consent(catalog):
    catalog.load("a.x > b.x > c.x")
    with pytest.raises(MassRemovalError, match="4 of 6 entities and 2 of 2 edges"):
        commit(Estate("a.x").build(), CommitOptions("scan", "a test"))
    assert commit(Estate("a.x > b.x").build(), CommitOptions("scan", "a test")).revision == 2


def test_a_dry_run_counts_and_writes_nothing(catalog):
    result = catalog.load("a.x > b.x", dry_run=True)
    assert (result.revision, result.change.entities.added) == (None, 4)
    assert not Source.objects.exists()
    assert not EntityType.objects.filter(origin="imported").exists()


def test_a_new_source_that_repeats_another_is_warned_of(catalog):
    catalog.load("a.x > b.x", source="monday")
    assert "“monday”" in catalog.load("a.x > b.x", "c", source="tuesday").warnings[0]
    assert catalog.load("d.x > e.x", source="other").warnings == []


def test_a_repeated_commit_with_one_key_does_not_undo_later_work(catalog):
    key = uuid.uuid4()
    catalog.load("a.x", key=key)
    catalog.load("a.x", "b.x")
    assert catalog.load("a.x", key=key).revision == 1
    assert exists("b.x")


def test_a_failure_while_writing_leaves_nothing(catalog):
    def fail(stage, done):
        if stage == "Writing":
            raise OSError("The disk is full")

    with pytest.raises(OSError, match="disk is full"):
        write_path.commit(Estate("a.x > b.x").build(), CommitOptions("scan", "a test"), fail)
    assert (Revision.objects.count(), Claim.objects.count(), Source.objects.count()) == (0, 0, 0)


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 201])
def test_an_unusable_source_name_is_refused(catalog, name):
    with pytest.raises(HeadwaterError, match="source's name"):
        catalog.load("a.x", source=name)


def test_a_corrected_role_changes_the_next_answer(catalog):
    catalog.load("a.x > b.x > c.x")
    assert catalog.impact("a.x")["c.x"] == ("direct", 2)
    EntityType.objects.filter(name="Table").update(role=Role.PROCESS)
    assert catalog.impact("a.x")["c.x"] == ("direct", 1)


def test_a_type_gets_its_role_from_its_words_or_else_its_position(catalog):
    builder = BatchBuilder()
    box = builder.entity(builder.provider("P"), "box", "Kiste")
    builder.entity(builder.entity(box, "list", "Liste"), "cell", "Zelle")
    builder.entity(builder.entity(box, "routine", "Table Function"), "result", "Column")
    builder.entity(builder.entity(box, "board", "BI_DASHBOARD"), "figure", "ReportField")
    query = builder.entity(builder.entity(box, "sales", "Report"), "query", "Query")
    builder.entity(query, "item", "Data Item")
    builder.entity(box, "global", "PLSQL Variable")
    catalog.commit(builder)
    expected = {"query": "field", "item": "field", "global": "process"}
    expected |= {"box": "container", "list": "dataset", "cell": "field", "routine": "process"}
    expected |= {"result": "process", "board": "dataset", "figure": "field"}
    assert {name: catalog.show(name)["role"] for name in expected} == expected


@pytest.mark.parametrize("ids", [range(1, 601), range(2, 602), [*range(1, 600), 700]])
def test_many_rows_are_stored_with_the_ids_and_nulls_that_they_were_given(catalog, ids):
    rows = [(each, each // 2 or None, each, 0) for each in ids]
    columns = np.array([[cell or 0 for cell in row] for row in rows]).T
    insert(Entity, dict(zip(["id", "parent", "name", "twin"], columns, strict=True)))
    assert list(Entity.objects.order_by("id").values_list("id", "parent", "name", "twin")) == rows


def test_a_number_too_large_for_its_binary_column_is_refused_and_not_cut():
    with pytest.raises(ValueError, match="does not fit a column of type smallint"):
        encode([Target("smallint", is_nullable=False)], [np.array([1, 2**15])])
