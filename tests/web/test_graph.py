import pytest

from catalog.vocabulary import EdgeKind
from tests.support.estate import Estate


@pytest.fixture
def picture(catalog, cast):
    def draw(name, query=""):
        drawn = cast.viewer.get(f"/graph/{catalog.id(name)}?{query}").json()
        names = {node["id"]: node["name"] for node in drawn["nodes"]}
        for card, traced in (drawn["trace"] or {"cards": {}})["cards"].items():
            names |= {row["id"]: f"{names[int(card)]}.{row['name']}" for row in traced["pinned"]}

        def written(links):
            return {
                (names[k["from"]], names.get(k["via"]), names[k["to"]], k["effect"]) for k in links
            }

        drawn["traced"] = written(drawn["trace"]["links"]) if drawn["trace"] else None
        return drawn | {
            "links": written(drawn["links"]),
            "cards": {n["name"]: n for n in drawn["nodes"]},
        }

    return draw


def test_it_opens_on_one_hop_and_says_how_many_wait(catalog, picture):
    catalog.load("a.x > b.x > job.p > job.q > c.x > d.x", "c.x > e.x")
    drawn = picture("b")
    assert drawn["links"] == {("a", None, "b", "direct"), ("b", "job", "c", "direct")}
    assert drawn["cards"]["c"]["downstream"]["waiting"] == 2
    assert set(picture("b", f"open={catalog.id('c')}d")["cards"]) == {*"abcde", "job"}


def test_a_script_joins_only_the_tables_that_it_really_joins(catalog, picture):
    catalog.load("a.x > job.p > c.x", "b.x > job.q > d.x")
    assert picture("a", "hops=all")["links"] == {("a", "job", "c", "direct")}
    assert {link[::2] for link in picture("job")["links"]} >= {("a", "job"), ("job", "d")}


def test_a_script_that_only_reads_is_a_neighbour(catalog, picture):
    catalog.load("a.x > job.p")
    assert picture("a")["links"] == {("a", None, "job", "direct")}


def test_an_edges_via_is_its_script(catalog, picture):
    estate = Estate("a.x", "b.x", "job")
    estate.edge(estate.rows["a"], estate.rows["b"], via=estate.rows["job"])
    catalog.commit(estate)
    assert picture("a")["links"] == {("a", "job", "b", "direct")}
    assert picture("a.x")["traced"] == {
        ("a.x", "job", "b", "possible"),
        ("a.x", "job", "b.x", "possible"),
    }


def test_indirect_links_wait_for_their_switch_unless_there_are_no_others(catalog, picture):
    catalog.load("a.x > job.p > c.x", "b.key ~ job.p")
    drawn = picture("c")
    assert (drawn["links"], drawn["leftOutAsIndirect"]) == ({("a", "job", "c", "direct")}, 1)
    assert ("b", "job", "c", "indirect") in picture("c", "indirect=1")["links"]
    assert picture("b")["links"] == {("b", "job", "c", "indirect")}


def test_a_trace_brings_in_the_cards_on_its_way_and_only_its_columns(catalog, picture):
    catalog.load("a.x > b.x > c.x > d.x", "a.y > b.y > other.y")
    drawn = picture("b", f"trace={catalog.id('b.x')}")
    assert {link[::2] for link in drawn["traced"]} == {
        ("a.x", "b.x"),
        ("b.x", "c.x"),
        ("c.x", "d.x"),
    }
    assert str(catalog.id("other")) not in drawn["trace"]["cards"]


def test_a_hubs_readers_gather_in_a_list_from_which_one_can_be_added(catalog, cast, picture):
    catalog.load(*(f"hub.x > reader{n}.x" for n in range(40)))
    drawn = picture("hub")
    assert (len(drawn["cards"]), drawn["cards"]["hub"]["downstream"]["waiting"]) == (16, 25)
    hub = catalog.id("hub")
    (row,) = cast.viewer.get(f"/graph/{hub}/waiting?side={hub}d&filter=R39").json()["rows"]
    assert "reader39" in picture("hub", f"show={row['id']}")["cards"]


def test_all_hops_stop_at_about_200_cards_and_count_the_rest(catalog, picture):
    catalog.load(*(f"root.x > m{a}.x > leaf{a}_{b}.x" for a in range(15) for b in range(15)))
    cards = picture("root", "hops=all")["cards"].values()
    assert 200 <= len(cards) <= 201
    assert len(cards) + sum(card["downstream"]["waiting"] for card in cards) == 241


def test_the_business_layer_shows_flows_between_terms(catalog, picture):
    catalog.load("a.x > job.p > b.x > c.x > d.x", "term1 = a.x", "c.x = term2", "term3 = d.x")
    expected = {("term1", None, "term2", "direct"), ("term2", None, "term3", "direct")}
    assert picture("a", "layer=business&hops=all")["links"] == picture("term2")["links"] == expected


def test_a_perspective_offers_another_grouping(catalog, picture):
    estate = Estate("a.x > b.x")
    sales = estate.entity(estate.provider("Domains"), "Sales", "Category")
    estate.edge(estate.rows["a"], sales, EdgeKind.PERSPECTIVE)
    catalog.commit(estate)
    assert [card["groups"] for card in picture("a")["cards"].values()] == [{"Domains": "Sales"}, {}]


def test_a_line_has_its_expression_process_source_and_revision(catalog, cast):
    estate = Estate("a.x", "job.p > b.x", "a.y > job.q > c.y")
    estate.edge(estate.rows["a.x"], estate.rows["job.p"], properties={"EXPRESSION": "upper(x)"})
    catalog.commit(estate)
    found = cast.viewer.get(f"/graph/line?start={catalog.id('a')}&end={catalog.id('b')}").json()
    first = found["rows"][0]
    assert (found["total"], first["expression"], first["process"]["name"]) == (2, "upper(x)", "job")
    assert (first["source"], first["since"]) == ("scan", 1)
