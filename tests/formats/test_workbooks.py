"""Workbooks and delimited text that hold more, or less, than they seem to."""

import io
import tracemalloc

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from openpyxl.styles import Font

from catalog import limits
from catalog.errors import BadInputError
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.manta.ids import rows_with
from lineage.formats.tables.delimited import read_table
from lineage.formats.tables.workbooks import read_sheets


def file_of(data):
    return InputFile("list", len(data), lambda: io.BytesIO(data))


def read(data):
    problems = []
    (table,) = read_sheets(file_of(data), problems)
    rows = {int(line): table.row(row) for row, line in enumerate(table.lines)}
    return rows, {problem.line: problem.message for problem in problems}


def saved(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_a_formatted_cell_in_the_last_corner_adds_nothing():
    def format_the_corner(sheet):
        sheet["XFD1048576"].font = Font(bold=True)

    data = saved([["path"], ["/S/a"]], format_the_corner)
    tracemalloc.start()
    rows, problems = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (rows, problems) == ({1: ["path"], 2: ["/S/a"]}, {})
    assert peak < 20 * limits.MIB


def test_a_cell_without_a_sure_value_makes_its_row_bad():
    wide = ["/S/d", *[None] * 255, "PII"]
    rows, problems = read(saved([["path"], ["/S/a", "#REF!"], ["/S/b", "=A1"], wide, ["/S/e"]]))
    assert set(rows) == {1, 5}
    assert "B2 holds the error #REF!" in problems[2]
    assert "B3 is a formula with no saved value" in problems[3]
    assert "IW4 is past the limit of 256" in problems[4]


def test_a_formula_gives_its_saved_value_but_not_a_writers_zero():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_formula("A1", '="P"&"II"', value="PII")
        sheet.write_formula("A2", '="P"&"II"')
    rows, problems = read(data.getvalue())
    assert (rows, set(problems)) == ({1: ["PII"]}, {2})


def test_a_merged_cell_counts_for_each_row_and_is_unclear_across_columns():
    def merge(sheet):
        for cells in ("A1:C1", "B3:B4", "B5:C5"):
            sheet.merge_cells(cells)

    given = [["Title"], ["path", "tags", "owner"], ["a", "PII", "x"], ["b", None, "y"], ["c", "z"]]
    rows, problems = read(saved(given, merge))
    assert (rows[1][0], rows[3], rows[4]) == ("Title", ["a", "PII", "x"], ["b", "PII", "y"])
    assert set(problems) == {5}


class Endless(io.RawIOBase):
    """A gigabyte that repeats one piece after its start, and counts how much of it is read."""

    def __init__(self, start, repeated):
        self.start = start
        self.repeated = repeated
        self.count = 0

    def read(self, size):
        self.count += size
        start, self.start = self.start, b""
        return start + self.repeated * (size // len(self.repeated))


@pytest.mark.parametrize(
    ("start", "repeated", "cause"),
    [(b"", b",", "A line is over"), (b"a,", b"x", "A line is over"), (b'a,"', b"x\n", "A cell is")],
)
def test_a_huge_line_or_cell_is_refused_before_it_is_read(start, repeated, cause):
    stream = Endless(start, repeated)
    with pytest.raises(BadInputError) as refusal:
        read_table(InputFile("list", limits.GIB, lambda: stream), ReadContext())
    assert cause in refusal.value.problems[0].message
    assert stream.count < 2 * limits.LINE_BYTES


def test_blank_rows_at_the_end_cost_no_cells():
    table = read_table(file_of(b"a,b,\r\nc,,\r\n" + b",,\r\n" * 100_000), ReadContext())
    assert [table.row(row) for row in range(len(table))] == [["a", "b", ""], ["c", "", ""]]


def test_an_id_that_a_spreadsheet_wrote_as_a_decimal_is_found():
    ids = pa.array(["3", "4.0", "5", "5.0"])
    wanted = pa.array(["3.0", "4", "5", "5.0", "3.5", "", "6.0"])
    assert rows_with(wanted, ids).tolist() == [0, 1, 2, 3, -1, -1, -1]
