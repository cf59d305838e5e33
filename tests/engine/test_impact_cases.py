import pytest

from catalog.vocabulary import EdgeKind, Effect
from lineage.impact.summary import summarise, why_empty
from tests.support.estate import Estate, short


def test_a_chain_is_followed_to_its_end_unless_a_depth_is_given(catalog):
    catalog.load("a.x > b.x > c.x > d.x > e.x > f.x")
    assert catalog.impact("a.x")["f.x"] == ("direct", 5)
    assert set(catalog.impact("a.x", depth=2)) == {"b.x", "c.x"}
    assert catalog.impact("f.x", upstream=True)["a.x"] == ("direct", 5)


def test_a_cycle_ends_and_lists_each_column_once(catalog):
    catalog.load("a.x > b.x > c.x > a.x")
    assert catalog.impact("a.x") == {"b.x": ("direct", 1), "c.x": ("direct", 2)}


def test_a_column_can_feed_itself_and_its_own_table(catalog):
    catalog.load("t.net > t.gross > u.total", "t.net > t.net")
    assert set(catalog.impact("t.net")) == {"t.gross", "u.total"}


def test_all_beyond_a_filter_is_indirect(catalog):
    catalog.load("orders.status ~ kpi.revenue > report.revenue")
    assert catalog.impact("orders.status") == {
        "kpi.revenue": ("indirect", 1),
        "report.revenue": ("indirect", 2),
    }


def test_a_table_level_edge_is_possible_for_a_column_and_direct_for_the_table(catalog):
    catalog.load("orders > board", "orders.total")
    assert catalog.impact("orders.total") == {"board": ("possible", 1)}
    assert catalog.impact("orders") == {"board": ("direct", 1)}


@pytest.mark.parametrize("finer", ["a.x > b.x", "a.x > job.x > b.x"])
def test_column_lineage_silences_the_table_level_edge(catalog, finer):
    catalog.load("a > b", finer, "a.y", "b.y")
    assert catalog.impact("a.y") == {}


def test_a_second_source_of_a_table_level_edge_is_no_finer_edge(catalog):
    catalog.load("a > b", "a.x", source="one")
    catalog.load("a > b", "a.x", source="two")
    assert catalog.impact("a.x") == {"b": ("possible", 1)}


def test_a_process_counts_with_the_hop_that_it_is_part_of(catalog):
    catalog.load("a.x > job1.x > b.x > job2.in > job2.out > c.x")
    hops = {name: row[1] for name, row in catalog.impact("a.x").items()}
    assert hops == {"job1.x": 1, "b.x": 1, "job2.in": 2, "job2.out": 2, "c.x": 2}


def test_effect_and_hops_may_come_from_different_paths(catalog):
    catalog.load("a.x ~ d.x", "a.x > b.x > c.x > d.x")
    assert catalog.impact("a.x", depth=1)["d.x"] == ("direct", 1)
    answer = catalog.answer("a.x")
    (path,) = answer.paths(answer.reached[answer.reached.entity == catalog.id("d.x")])
    assert [short(step.entity) for step in path] == ["a.x", "b.x", "c.x", "d.x"]


def test_a_via_process_is_listed_and_passes_nothing_on(catalog):
    estate = Estate("a.x", "b.x", "c.x", "d.x", "job")
    rows = estate.rows
    estate.edge(rows["a.x"], rows["c.x"], via=rows["job"])
    estate.edge(rows["b.x"], rows["d.x"], EdgeKind.FILTER, via=rows["job"])
    catalog.commit(estate)
    assert catalog.impact("a.x") == {"c.x": ("direct", 1), "job": ("direct", 1)}
    assert catalog.impact("job") == {"c.x": ("direct", 1), "d.x": ("indirect", 1)}


def test_a_mapping_is_no_flow(catalog):
    catalog.load("term1 = a.x > b.x")
    assert catalog.impact("term1") == {}
    assert why_empty(catalog.answer("term1")).kind == "term"


def test_the_summary_counts_a_script_once(catalog):
    catalog.load("a.x > job.p > b.x", "a.x ~ job.q > b.y > c.y")
    summary = summarise(catalog.answer("a.x"))
    assert summary.sentence == "2 tables and 1 script in 1 system"
    assert summary.fields_by_effect == {"direct": 1, "indirect": 2}


def test_unread_and_never_collected_are_different_answers(catalog):
    catalog.load("a.x > b.x", "lonely.x")
    assert why_empty(catalog.answer("b")).kind == "none"
    assert why_empty(catalog.answer("lonely")).kind == "unknown"
    assert why_empty(catalog.answer("a", effects=(Effect.POSSIBLE,))).kind == "filtered"
