"""Writes CSV and XLSX files in which a name stays text, and never becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

Cell = str | int | None

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")  # noqa: RUF001


def csv_text(blocks: Iterable[Iterable[Sequence[Cell]]]) -> Iterator[str]:
    """Write CSV, one piece of text for each block of rows."""
    for rows in blocks:
        text = io.StringIO()
        csv.writer(text).writerows(map(_escape_formula, row) for row in rows)
        yield text.getvalue()


def _escape_formula(cell: Cell) -> Cell:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    if cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def xml_text(text: str) -> str:
    """Replace the characters that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text)


def workbook(tables: Mapping[str, Iterable[Sequence[Cell]]]) -> bytes:
    """Write an XLSX file from tables by title. Each table's first row is its header."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        for title, table in tables.items():
            _write_table(book, title, iter(table))
    return file.getvalue()


def _write_table(book: Any, title: str, rows: Iterator[Sequence[Cell]]) -> None:
    """Write a table to a sheet, and to further sheets if that one fills up."""
    header = next(rows)
    sheet = _new_sheet(book, title, header)
    for number, row in enumerate(rows):
        full_sheets, line = divmod(number, _ROWS_PER_SHEET)
        if full_sheets and not line:
            sheet = _new_sheet(book, f"{title} {full_sheets + 1}", header)
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                _write_text(sheet, line + 1, column, cell)
            elif cell is not None:
                sheet.write_number(line + 1, column, cell)


def _new_sheet(book: Any, title: str, header: Sequence[Cell]) -> Any:
    sheet = book.add_worksheet(title)
    sheet.set_column(0, 0, 70)
    sheet.set_column(1, len(header), 18)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, header, book.add_format({"bold": True}))
    return sheet


def _write_text(sheet: Any, line: int, column: int, text: str) -> None:
    # XlsxWriter takes a string in <r> tags for its own rich text, and writes it unescaped.
    looks_rich = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(line, column, f"{text} " if looks_rich else text)
