"""Reads the sheets of an XLSX file as tables of text."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from catalog import limits
from catalog.arrays import ints
from catalog.errors import unreadable
from lineage.formats.files import InputFile
from lineage.formats.tables import Table


def read_sheets(file: InputFile) -> Iterator[Table]:
    """Yield each visible sheet. A formula gives the value that was saved with it."""
    sheets = _rows_by_title(file)
    for title, rows in sheets.items():
        columns = [
            pa.array(map(_text, cells), pa.string(), size=len(rows)) for cells in zip_longest(*rows)
        ]
        table = Table(
            file=f"{file.name}, sheet {title}" if len(sheets) > 1 else file.name,
            columns=columns,
            widths=np.full(len(rows), len(columns), np.int32),
            lines=ints(np.arange(1, len(rows) + 1)),
        )
        yield table.where(table.filled_widths() > 0)


def _rows_by_title(file: InputFile) -> dict[str, list[Sequence[object]]]:
    import openpyxl  # slow to import

    data = io.BytesIO(file.read())
    with _as_damage(file), zipfile.ZipFile(data) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > limits.UNPACKED_BYTES:
        limit = limits.format_size(limits.UNPACKED_BYTES)
        raise unreadable(file.name, f"Unpacked it is over {limit}.")

    sheets: dict[str, list[Sequence[object]]] = {}
    with _as_damage(file):
        with warnings.catch_warnings(action="ignore"):  # of styles that it cannot keep
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # programs state them wrongly
                sheets[sheet.title] = [row[: limits.CELLS_IN_ROW] for row in sheet.values]
    return sheets


@contextmanager
def _as_damage(file: InputFile) -> Iterator[None]:
    """Blame any exception on the workbook, since openpyxl has no one error for a damaged file."""
    try:
        yield
    except Exception as error:
        raise unreadable(file.name, f"This workbook is damaged ({error}).") from None


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime):
        return (cell.date() if cell.time() == time() else cell).isoformat()
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else str(cell)
