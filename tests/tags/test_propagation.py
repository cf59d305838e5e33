from datetime import date, timedelta

import pytest

from catalog.errors import HeadwaterError
from catalog.models import AttributeDefinition, Revision
from catalog.read.reader import CatalogReader
from catalog.types.tree import TypeTree
from catalog.vocabulary import Effect
from catalog.write.tag_definitions import TagDraft, define_tag, delete_tag
from catalog.write.tags import BlockTarget, unassign, unblock
from lineage.entities.search import search
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.origins import paths_from_origins
from lineage.tags.preview import would_free, would_reach
from tests.support.estate import EDITOR, Estate, short
from tests.support.needs import sample


def read_tags():
    return entity_tags_of(CatalogReader.unrestricted())


def may_hold(catalog):
    return {
        short(entity) for entity in CatalogReader.unrestricted().describe(catalog.tagged().may_hold)
    }


def test_a_tag_stays_while_any_path_brings_it(catalog):
    catalog.load("a.x > b.x > d.x", "a.x > c.x > d.x")
    catalog.tag("a.x")
    catalog.load("a.x > b.x", "a.x > c.x > d.x")
    assert "d.x" in catalog.inheritors()
    catalog.load("a.x > b.x", "a.x > c.x", "d.x")
    assert catalog.inheritors() == {"b.x", "c.x"}
    assert catalog.inheritors(at=2) == {"b.x", "c.x", "d.x"}


def test_new_lineage_carries_a_tag_with_no_further_step(catalog):
    catalog.load("a.x > d.x")
    catalog.tag("a.x")
    catalog.load("a.x > d.x > e.x")
    assert catalog.show("e.x")["tags"] == ["PII"]


def test_a_filter_carries_no_tag(catalog):
    catalog.load("users.email ~ stats.count", "users ~ board")
    catalog.tag("users.email")
    assert (catalog.inheritors(), may_hold(catalog)) == (set(), set())


def test_a_block_stops_a_tag_but_not_its_other_paths(catalog):
    catalog.load("a.x > hashed.x > c.x")
    catalog.tag("a.x")
    target = catalog.block("hashed.x")
    assert catalog.inheritors() == set()
    catalog.load("a.x > hashed.x > c.x", "a.x > c.x")
    assert catalog.inheritors() == {"c.x"}
    unblock(CatalogReader.unrestricted(), target, EDITOR)
    assert catalog.inheritors() == {"hashed.x", "c.x"}


def test_atlas_demo(catalog):
    estate = Estate("demo_table.col1", "demo_table.col2", "demo_table2.col1", "job")
    for start, end in (("demo_table", "demo_table2"), ("demo_table.col1", "demo_table2.col1")):
        estate.edge(estate.rows[start], estate.rows[end], via=estate.rows["job"])
    catalog.commit(estate)
    define_tag(TagDraft("demo_PII"), EDITOR)
    catalog.tag("demo_table.col1", "demo_PII")
    assert catalog.inheritors("demo_PII") == {"demo_table2.col1", "job"}
    catalog.block("job", tag=None)
    assert catalog.inheritors("demo_PII") == set()


def test_in_the_db2_scan_a_name_reaches_8_columns(catalog):
    catalog.import_path(sample("manta/db2-single-file"))
    catalog.tag("CRM_CLIENT.NAME_FIRST")
    inheritors = CatalogReader.unrestricted().describe(catalog.tagged().inherited)
    assert sum(entity.type == "Column" for entity in inheritors) == 8


def test_a_datasets_tag_marks_datasets_and_a_columns_shows_as_contains(catalog):
    catalog.load("a.x > job.p > b.x > c.x", "b.y > d.y")
    catalog.tag("a")
    catalog.tag("b.y", "Email")
    assert catalog.inheritors("Email") == {"d.y"}
    assert catalog.inheritors() == {"b", "c", "d.y"}
    held = read_tags().held_by([catalog.id("b")])[catalog.id("b")]
    assert [str(each) for each in held] == ["PII (inherited)", "Email (contains)"]


def test_a_terms_tag_crosses_one_mapping_and_flows_on(catalog):
    catalog.load("term1 = a.x > b.x", "term2 = b.x", "term2 = other.x")
    catalog.tag("term1")
    assert catalog.inheritors() == {"a.x", "b.x"}


def test_table_level_lineage_gives_may_hold(catalog):
    catalog.load("a > b", "a.x", "b.y > c.y")
    catalog.tag("a.x")
    assert (catalog.inheritors(), may_hold(catalog)) == (set(), {"b", "b.y", "c.y"})


def test_a_tag_that_stays_or_is_out_of_date_does_not_flow(catalog):
    catalog.load("a.x > b.x")
    catalog.tag("a.x", propagates=False)
    assert (catalog.show("a.x")["tags"], catalog.inheritors()) == (["PII"], set())
    catalog.tag("a.x", valid_until=date.today() - timedelta(days=2))
    assert catalog.show("a.x")["tags"] == []


def test_a_tag_waits_for_its_column_to_return(catalog):
    catalog.load("a.x > b.x")
    catalog.tag("a.x")
    catalog.load("a.y", "b.x")
    assert catalog.tagged().total == 0
    catalog.load("a.x > b.x")
    assert catalog.inheritors() == {"b.x"}


def test_each_change_is_one_revision_and_a_repeat_is_none(catalog):
    catalog.load("a.x > b.x")
    assert (catalog.tag("a.x"), catalog.tag("a.x")) == (2, None)
    assert Revision.objects.values_list("author", "summary").get(id=2) == (
        "a test",
        "Put PII on a.x",
    )
    with pytest.raises(HeadwaterError, match="removed at its origin"):
        unassign(
            CatalogReader.unrestricted(), [catalog.id("b.x")], catalog.tag_named("PII"), EDITOR
        )


def test_why_gives_a_path_that_goes_round_the_block(catalog):
    catalog.load("a.x > short.x > z.x", "a.x > b.x > c.x > z.x")
    catalog.tag("a.x")
    catalog.block("z.x", start="short.x")
    (path,) = paths_from_origins(
        read_tags(), catalog.tag_named("PII"), catalog.id("z.x"), [catalog.id("a.x")], Effect.DIRECT
    )
    assert [short(step.entity) for step in path.steps] == ["a.x", "b.x", "c.x", "z.x"]


def test_previews_count_what_would_change(catalog):
    catalog.load("a.x > job.p > b.x > c.x", "other.x > c.x")
    catalog.tag("other.x")
    pii = catalog.tag_named("PII").pk
    start = [catalog.id("a.x")]
    assert would_reach(read_tags(), pii, start).in_words == "1 column and 1 script part"
    catalog.tag("a.x")
    assert would_free(read_tags(), BlockTarget(catalog.id("b"))).in_words == "1 column"


def test_search_tells_own_from_inherited_and_a_parent_finds_its_kinds(catalog):
    catalog.load("a.x > b.x > c.x")
    catalog.tag("a.x", "Email")
    totals = [
        search(read_tags(), q).total
        for q in ("tag:pii", "own:PII", "x inherited:Email", "tag:Phone")
    ]
    assert totals == [3, 1, 2, 0]
    assert dict(search(read_tags(), "x").facet_counts("inherited")) == {
        "PII": 2,
        "Email": 2,
    }


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"retention days": "long"}, "“retention days” must be a whole number"),
        ({"retention days": 1.5}, "“retention days” must be a whole number"),
        ({"legal basis": "whim"}, "“legal basis” must be one of consent"),
        ({"colour": "red"}, "no attribute “colour”"),
    ],
)
def test_a_bad_attribute_is_named(catalog, attributes, words):
    catalog.load("a.x")
    with pytest.raises(HeadwaterError, match=words):
        catalog.tag("a.x", "Email", attributes=attributes)


def test_a_definition_binds_types_and_may_not_break_what_is_stored(catalog):
    catalog.load("a.x")
    tag = define_tag(TagDraft("Gold", applies_to=[TypeTree().named("Table")]), EDITOR)
    with pytest.raises(HeadwaterError, match="applies only to Table"):
        catalog.tag("a.x", "Gold")
    catalog.tag("a", "Gold")
    for draft, words in (
        (
            TagDraft("Gold", attributes=[AttributeDefinition(name="since", required=True)]),
            "is required",
        ),
        (TagDraft("pii"), "already a tag"),
        (TagDraft("Gold", parent=tag), "kind of itself"),
    ):
        with pytest.raises(HeadwaterError, match=words):
            define_tag(draft, EDITOR, catalog.tag_named("Gold"))


def test_a_deleted_tag_still_shows_at_earlier_revisions(catalog):
    catalog.load("a.x > b.x")
    catalog.tag("a.x")
    delete_tag(CatalogReader.unrestricted(), catalog.tag_named("PII"), EDITOR)
    assert (catalog.show("b.x")["tags"], catalog.tag_named("Email").parent) == ([], None)
    assert catalog.inheritors(at=2) == {"b.x"}
