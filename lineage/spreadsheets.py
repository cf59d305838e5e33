"""Writing CSV and XLSX in which a name stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

Cell = str | int | None

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_SHEET_ROWS = 1_048_576
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")  # noqa: RUF001


def as_text(cell: Cell) -> Cell:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    if isinstance(cell, str) and (
        cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{cell}"
    return cell


def csv_text(blocks: Iterable[Iterable[Sequence[Cell]]]) -> Iterator[str]:
    """One piece of text for each block of rows."""
    for rows in blocks:
        text = io.StringIO()
        csv.writer(text).writerows(map(as_text, row) for row in rows)
        yield text.getvalue()


def xml_text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def workbook(tables: Mapping[str, Iterable[Sequence[Cell]]]) -> bytes:
    """A table's first row is its header. Rows past what a sheet holds go on in another."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        for title, table in tables.items():
            header = next(rows := iter(table))
            sheet = _new_sheet(book, title, header)
            for number, row in enumerate(rows):
                full_sheets, line = divmod(number, _SHEET_ROWS - 1)
                if full_sheets and not line:
                    sheet = _new_sheet(book, f"{title} {full_sheets + 1}", header)
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        _write_text(sheet, line + 1, column, cell)
                    elif cell is not None:
                        sheet.write_number(line + 1, column, cell)
    return file.getvalue()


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
