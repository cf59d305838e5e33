import gzip
import random

import pytest

from catalog.models import Edge, Text
from catalog.vocabulary import EdgeKind
from catalog.write.counts import Counts
from tests.support.estate import manta_rows, manta_text, write_bundle
from tests.support.needs import sample


def single_file(sheets):
    return manta_text([kind, *row] for kind, rows in sheets.items() for row in rows)


@pytest.mark.parametrize(
    ("folder", "entities", "edges", "downstream"),
    [("db2-single-file", 430, 2_146, 167), ("oracle-single-file", 22_040, 98_521, 176)],
)
def test_the_real_scans_give_their_published_figures(catalog, folder, entities, edges, downstream):
    change = catalog.import_path(sample(f"manta/{folder}")).change
    assert (change.entities.added, change.edges.added) == (entities, edges)
    answer = catalog.answer("CRM_CLIENT.NAME_FIRST")
    columns = [row for row in answer.rows(answer.reached) if row.entity.type == "Column"]
    assert (answer.total, len(columns)) == (downstream, 64)
    assert len({row.entity.parent.id for row in columns}) == 5
    assert sorted(row.effect for row in columns) == ["direct"] * 8 + ["indirect"] * 56
    assert catalog.import_path(sample(f"manta/{folder}")).revision is None


def test_a_folder_a_zip_and_a_single_file_say_the_same(catalog, tmp_path):
    sheets = manta_rows("a.x > b.x ~ c.x") | {
        "node_attribute": [["a", "COMMENT", 'the "a"\ntable']]
    }
    assert catalog.import_sheets(sheets).change.entities == Counts(added=6)
    nested = {f"input/import/1/{kind.upper()}.CSV": rows for kind, rows in sheets.items()}
    litter = {"__MACOSX/._node.csv": b"\0\5", "notes.txt": "Read me"}
    from_zip = catalog.import_path(write_bundle(tmp_path / "bundle.zip", nested | litter))
    assert (from_zip.revision, from_zip.warnings) == (
        None,
        ["Left out what is not Open Manta: “notes.txt”."],
    )
    (tmp_path / "export").write_text(single_file(sheets).rstrip("\n"))
    (tmp_path / "export.gz").write_bytes(gzip.compress(single_file(sheets).encode()))
    assert catalog.import_path(tmp_path / "export").revision is None
    assert catalog.import_path(tmp_path / "export.gz").revision is None
    assert catalog.show("a")["properties"] == {"COMMENT": 'the "a"\ntable'}


def test_other_ids_and_shuffled_rows_make_no_revision(catalog):
    sheets = manta_rows("a.x > b.x > c.x", "a.y ~ c.x")
    sheets["node_attribute"] = [["a", "seen", "one"], ["a", "seen", "two"]]
    catalog.import_sheets(sheets)
    other_id = {row[0]: f"id {number}" for number, row in enumerate(sheets["node"])}
    for kind, positions in (("node", (0, 1)), ("edge", (1, 2)), ("node_attribute", (0,))):
        for row in sheets[kind]:
            for position in positions:
                row[position] = other_id.get(row[position], "")
        random.Random(1).shuffle(sheets[kind])
    assert catalog.import_sheets(sheets).revision is None


def test_ids_belong_to_their_file(catalog):
    def scan(table, column):
        nodes = [["1", "", table, "Table", "R"], ["2", "1", column, "Column", "R"]]
        return single_file(manta_rows() | {"node": nodes})

    catalog.import_sheets(
        {"one.csv": scan("a", "x"), "two.csv": scan("b", "y"), "3.csv": scan("a", "z")}
    )
    assert {child["path"] for child in catalog.show("a")["children"]} == {"/P/a/x", "/P/a/z"}


def test_all_four_edge_types_and_their_attributes_are_kept(catalog):
    sheets = manta_rows("a.x", "b.x")
    sheets["edge"] = [[kind.name, "a.x", "b.x", kind.name, "R"] for kind in EdgeKind]
    sheets["edge_attribute"] = [["FILTER", "EXPRESSION", "x > 0"]]
    catalog.import_sheets(sheets)
    stored = dict(Edge.objects.values_list("kind", "properties__value"))
    assert stored == dict.fromkeys(EdgeKind) | {EdgeKind.FILTER: '{"EXPRESSION":["x > 0"]}'}


def test_a_provider_has_its_technology_and_layer(catalog):
    catalog.import_sheets(manta_rows("a"))
    expected = {"technology": "Oracle", "layer": "Physical", "layer type": "Physical"}
    assert catalog.show("/P")["properties"] == expected


def test_paths_name_stored_nodes_and_nodes_of_the_same_input(catalog):
    first = manta_rows("a.x", "b")
    first["node"].append(["odd", "b", "x/y", "Column", "R"])
    catalog.import_sheets(first)
    links = manta_rows("c.x") | {
        "edge": [
            ["1", "/P/a[Table]/x", r"/P/b/x\/y", "DIRECT", ""],
            ["2", "P/a/x", "/P/c/x", "FILTER", ""],
        ]
    }
    assert catalog.import_sheets(links, source="links").change.entities == Counts(added=2)
    assert catalog.impact("a.x") == {"b.x/y": ("direct", 1), "c.x": ("indirect", 1)}


def test_attributes_alone_annotate_and_sustain_nothing(catalog):
    catalog.import_sheets(manta_rows("a.x", "a.y"))
    notes = catalog.import_sheets({"node_attribute": [["/P/a/x", "note", "hello"]]}, source="notes")
    assert notes.change.entities == Counts(changed=1)
    assert catalog.show("a.x")["properties"] == {"note": "hello"}
    catalog.import_sheets(manta_rows("a.y"))
    assert [child["path"] for child in catalog.show("a")["children"]] == ["/P/a/y"]


def test_source_code_is_kept_and_a_location_is_resolved_within_its_file(catalog):
    def scan(script, path):
        files = {"source_code": [["7", path, "abc", "DB2", "dict"]]}
        return single_file(
            manta_rows(script) | files | {"node_attribute": [[script, "sourceLocation", "7"]]}
        )

    export = manta_rows("job3") | {"source_code": [["job3", "SELECT 1,\n  2"]]}
    catalog.import_sheets(
        {"1.csv": scan("job1", "c:\\one.sql"), "2.csv": scan("job2", "c:\\two.sql")} | export
    )
    assert catalog.show("job1")["properties"]["sourceLocation"] == "c:\\one.sql"
    assert catalog.show("job2")["properties"]["sourceLocation"] == "c:\\two.sql"
    assert catalog.show("job3")["properties"] == {"source code": "SELECT 1,\n  2"}


def flagged(flag, *statements):
    sheets = manta_rows(*statements)
    next(row for row in sheets["node"] if row[0] == "b").append(flag)
    return sheets


def test_remove_clears_what_is_below_a_node_but_keeps_what_comes_with_it(catalog):
    catalog.import_sheets(manta_rows("a.x > b.old", "a.x > b.kept", "a.x > c.x"))
    change = catalog.import_sheets(flagged("remove", "b.kept", "b.new"), add=True).change
    assert (change.entities, change.edges) == (Counts(added=1, removed=1), Counts(removed=2))
    assert set(catalog.impact("a.x")) == {"c.x"}


def test_remove_myself_drops_the_node_too(catalog):
    catalog.import_sheets(manta_rows("a.x > b.x", "c"))
    catalog.import_sheets(flagged("removeMyself", "b"), add=True)
    assert [child["path"] for child in catalog.show("/P")["children"]] == ["/P/a", "/P/c"]


def test_a_flag_in_a_later_file_takes_back_an_earlier_files_rows(catalog):
    earlier = single_file(manta_rows("a.x > b.old"))
    later = single_file(flagged("remove", "b.new"))
    catalog.import_sheets({"scan_2.csv": earlier, "scan_10.csv": later})
    assert [child["path"] for child in catalog.show("b")["children"]] == ["/P/b/new"]
    assert not Edge.objects.exists()


def test_the_header_switch_overrules_detection(catalog):
    sheets = {kind: [["?"] * len(rows[0]), *rows] for kind, rows in manta_rows("a.x > b.x").items()}
    assert catalog.import_sheets(sheets, headers=True).change.edges.added == 1
    looks_like_one = {"node_attribute": [["id", "name", "value"]]}
    catalog.import_sheets(manta_rows("id") | looks_like_one, headers=False, source="other")
    assert catalog.show("id")["properties"] == {"name": "value"}


def test_texts_are_stored_once(catalog):
    catalog.import_sheets(manta_rows("a.x", "b.x", "c.x"))
    assert Text.objects.filter(value="x").count() == 1


def test_ids_are_text_even_where_they_look_like_numbers(catalog):
    nodes = [["7", "", "a", "Table", "R"], ["0", "", "b", "Table", "R"]]
    edges = [
        ["1", "7", "0", "DIRECT", ""],
        ["2", "007", "0", "FILTER", ""],
        ["3", "8", "0", "FILTER", ""],
    ]
    result = catalog.import_sheets(
        manta_rows() | {"node": nodes, "edge": edges}, skip_bad_rows=True
    )
    assert [problem.line for problem in result.problems] == [2, 3]
    assert catalog.impact("a") == {"b": ("direct", 1)}
