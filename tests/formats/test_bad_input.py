import contextlib
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog import limits
from catalog.batch.distinct import make_distinct
from catalog.errors import BadInputError
from catalog.models import Revision
from lineage.formats import manta
from lineage.formats.base import ReadContext
from lineage.formats.files import files_at
from tests.support.estate import manta_rows, manta_text, write_bundle

# The clean bundle has four nodes and one edge.
BAD_ROWS = [
    ("edge", ["9", "a.x", "gone", "DIRECT", "R"], 2, "target node “gone” is not among"),
    ("edge", ["9", "/P/a/gone", "b.x", "DIRECT", "R"], 2, "nor in the catalog"),
    ("edge", ["9", "a.x", "b.x", "FLOWS", "R"], 2, "edge type “FLOWS”"),
    ("edge", ["9", "a.x", "b.x", "FILTER", "gone"], 2, "resource “gone”"),
    ("edge", ["e0", "b.x", "a.x", "DIRECT", "R"], 2, "“e0” is repeated: line 1"),
    ("edge", ["9", "a.x", "b.x"], 2, "has 3 cells"),
    ("edge", ["9", "a.x", "b.x", "FILTER", "R", "more"], 2, "has 6 cells"),
    ("node", ["a", "", "again", "Table", "R"], 5, "“a” is repeated: line 1"),
    ("node", ["9", "gone", "y", "Column", "R"], 5, "parent “gone”"),
    ("node", ["9", "9", "y", "Column", "R"], 5, "parent cycle"),
    ("node", ["9", "a", "y", "Column", "gone"], 5, "resource “gone”"),
    ("node", ["9", "a", "", "Column", "R"], 5, "no name"),
    ("node", ["9", "a", "y", "Column", "R", "erase"], 5, "“erase” is neither"),
    ("node", ["9", "a", "y" * 70_000, "Column", "R"], 5, "limit of 64 KiB"),
    ("resource", ["S", "Other", "Oracle", "", "gone"], 2, "layer “gone”"),
    ("node_attribute", ["gone", "name", "text"], 1, "node “gone”"),
    ("edge_attribute", ["gone", "name", "text"], 1, "edge “gone”"),
    ("source_code", ["gone", "SELECT 1"], 1, "node “gone”"),
]


def problems_of(attempt):
    with pytest.raises(BadInputError) as error:
        attempt()
    assert not Revision.objects.exists()
    return error.value.problems


@pytest.mark.parametrize(
    ("kind", "row", "line", "cause"), BAD_ROWS, ids=[bad[3] for bad in BAD_ROWS]
)
def test_a_bad_row_changes_nothing_unless_it_is_skipped(catalog, kind, row, line, cause):
    sheets = manta_rows("a.x > b.x")
    sheets.setdefault(kind, []).append(row)
    (problem,) = problems_of(lambda: catalog.import_sheets(sheets))
    assert (problem.file, problem.line) == (f"{kind}.csv", line)
    assert cause in problem.message

    result = catalog.import_sheets(sheets, skip_bad_rows=True)
    assert result.problems == [problem]
    assert (result.change.entities.added, result.change.edges.added) == (4, 1)


def test_every_problem_is_listed_and_what_hangs_on_a_bad_row_too(catalog):
    sheets = manta_rows("a.x > b.x", "c")
    sheets["node"][0][1] = "c"
    sheets["node"][4][1] = "a"
    found = problems_of(lambda: catalog.import_sheets(sheets))
    assert [(p.file, p.line, "cycle" in p.message) for p in found] == [
        ("node.csv", 1, True),
        ("node.csv", 2, False),
        ("node.csv", 5, True),
        ("edge.csv", 1, False),
    ]
    assert catalog.import_sheets(sheets, skip_bad_rows=True).change.entities.added == 2


@pytest.mark.parametrize("last_row", ['"9","gone","y","Column","R"', '"9","a"'])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_count_blank_ones_and_breaks_inside_cells(catalog, last_row, newline):
    text = f'"a","","two\nlines","Table","R"\n\n{last_row}\n'.replace("\n", newline)
    (problem,) = problems_of(lambda: catalog.import_sheets(manta_rows() | {"node": text}))
    assert problem.line == 4


def test_a_file_cut_off_inside_a_cell_is_noticed(catalog):
    sheets = manta_rows("a") | {"node_attribute": '"a","one","whole"\n"a","two","cut sho'}
    (problem,) = problems_of(lambda: catalog.import_sheets(sheets))
    assert (problem.line, "never closed" in problem.message) == (2, True)


def test_a_path_that_fits_two_nodes_asks_for_a_type(catalog):
    sheets = manta_rows("a") | {"node_attribute": [["/P/a", "note", "x"]]}
    sheets["node"].append(["2", "", "a", "Procedure", "R"])
    assert "Add a type" in problems_of(lambda: catalog.import_sheets(sheets))[0].message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"%PDF-1.7\n\0\1\2", "not recognised"),
    ],
)
def test_what_is_no_bundle_is_named_as_such(catalog, tmp_path, content, cause):
    (tmp_path / "upload").write_bytes(content)
    assert cause in problems_of(lambda: catalog.import_path(tmp_path / "upload"))[0].message


def test_a_damaged_member_is_refused_even_when_skipping(catalog, tmp_path):
    path = tmp_path / "bundle.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for kind, rows in manta_rows("orders.x").items():
            archive.writestr(f"{kind}.csv", manta_text(rows))
    path.write_bytes(path.read_bytes().replace(b"orders", b"borers"))
    (problem,) = problems_of(lambda: catalog.import_path(path, skip_bad_rows=True))
    assert (problem.file, "damaged" in problem.message) == ("node.csv", True)


def test_zip_members_are_never_written_to_their_paths(catalog, tmp_path):
    (tmp_path / "inner").mkdir()
    sheets = {f"../{kind}.csv": rows for kind, rows in manta_rows("a.x").items()}
    catalog.import_path(write_bundle(tmp_path / "inner" / "bundle.zip", sheets))
    assert catalog.show("a.x")["path"] == "/P/a/x"
    assert not list(tmp_path.rglob("*.csv"))


def test_the_unpacked_size_is_limited(catalog, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MIB)
    path = write_bundle(tmp_path / "bundle.zip", {"node": b"\n" * 2 * limits.MIB})
    assert "the limit is 1 MiB" in problems_of(lambda: catalog.import_path(path))[0].message


def test_a_cell_is_limited(catalog):
    sheets = manta_rows("a") | {"node_attribute": [["a", "big", "x" * (limits.CELL_BYTES + 1)]]}
    assert "limit of 16 MiB" in problems_of(lambda: catalog.import_sheets(sheets))[0].message


def test_the_depth_of_the_tree_is_limited(catalog):
    nodes = [[n + 1, n or "", "level", "Folder", "R"] for n in range(limits.TREE_DEPTH + 1)]
    (problem,) = problems_of(lambda: catalog.import_sheets(manta_rows() | {"node": nodes}))
    assert (problem.line, "200 levels" in problem.message) == (201, True)
    assert catalog.import_sheets(manta_rows() | {"node": nodes[:-1]}).change.entities.added == 200


SCRAPS = ["node", "edge", "a", "a.x", "R", "/P/a", "remove", "id", "DIRECT", *',,,;\t"\\\n\r\0é']


@settings(max_examples=300)
@given(
    kind=st.sampled_from(["node", "edge", "resource", "node_attribute", "source_code", "single"]),
    position=st.integers(0, 200),
    scraps=st.lists(st.sampled_from(SCRAPS), max_size=12),
)
def test_any_damage_gives_a_batch_or_a_named_problem(tmp_path_factory, kind, position, scraps):
    rows = manta_rows("a.x > b.x")
    sheets = {name: manta_text(sheet) for name, sheet in rows.items()}
    if kind == "single":
        sheets = {kind: manta_text([name, *row] for name in rows for row in rows[name])}
    text = sheets.get(kind, "")
    sheets[kind] = text[:position] + "".join(scraps) + text[position:]
    files = files_at([write_bundle(tmp_path_factory.mktemp("fuzz"), sheets)])
    context = ReadContext()
    with contextlib.suppress(BadInputError):
        make_distinct(manta.read(files, context))
    assert all(problem.file and problem.line and problem.message for problem in context.problems)


def test_a_location_that_no_scanned_file_has_is_dangling(catalog):
    sheets = manta_rows("job") | {"source_code": [["7", "one.sql", "abc"]]}
    sheets["node_attribute"] = [["job", "sourceLocation", "8"]]
    assert "sourceLocation “8”" in problems_of(lambda: catalog.import_sheets(sheets))[0].message


def test_a_file_that_cannot_be_read_does_not_hide_the_bad_rows_of_earlier_ones(catalog):
    sheets = manta_rows("a.x > b.x")
    sheets["edge"].append(["9", "a.x", "b.x", "FILTER", "R", "more"])
    sheets["node_attribute"] = [["a", "name", "te\0xt"]]
    problems = problems_of(lambda: catalog.import_sheets(sheets))
    places = [(problem.file, problem.line) for problem in problems]
    assert places == [("edge.csv", 2), ("node_attribute.csv", 1)]
