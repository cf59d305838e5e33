"""Encodes columns for PostgreSQL's COPY. In a nullable column, 0 becomes null."""

import io
from typing import NamedTuple

import numpy as np

from catalog.arrays import Ints

_BINARY_TYPES = {"boolean": "?", "smallint": ">i2", "integer": ">i4"}
_BINARY_START = b"PGCOPY\n\xff\r\n\0" + bytes(8)  # with no flags and no extension
_BINARY_END = b"\xff\xff"
_LENGTH_OF_NULL = -1


class Target(NamedTuple):
    """A column of the table that is copied into."""

    type: str  # as the database names it
    is_nullable: bool


class CopyData(NamedTuple):
    format: str  # as COPY names it
    data: bytes


def encode(targets: list[Target], columns: list[Ints]) -> CopyData:
    """Numbers go as binary, which PostgreSQL reads a fifth faster. Rows with text go as CSV."""
    if all(target.type in _BINARY_TYPES for target in targets):
        return CopyData("binary", _as_binary(targets, columns))
    return CopyData("csv", _as_csv(targets, columns))


def _as_binary(targets: list[Target], columns: list[Ints]) -> bytes:
    """Each row is its number of cells, then each cell's length and value. A null has no value."""
    cells = [np.dtype([("length", ">i4"), ("value", _BINARY_TYPES[each.type])]) for each in targets]
    layout = np.dtype([("count", ">i2"), *((str(at), cell) for at, cell in enumerate(cells))])
    rows = np.empty(len(columns[0]), layout)
    rows["count"] = len(columns)
    is_sent = np.ones((len(rows), layout.itemsize), np.bool_)  # for each byte
    end = layout["count"].itemsize
    for position, (target, column) in enumerate(zip(targets, columns, strict=True)):
        cell = rows[str(position)]
        width = cell["value"].itemsize
        end += cell.itemsize
        cell["length"] = width
        cell["value"] = column
        if (cell["value"] != column).any():
            raise ValueError(f"A number does not fit a column of type {target.type}.")
        if target.is_nullable:
            is_null = column == 0
            cell["length"][is_null] = _LENGTH_OF_NULL
            is_sent[is_null, end - width : end] = False
    return b"".join([_BINARY_START, rows.view(np.uint8)[is_sent.ravel()].data, _BINARY_END])


def _as_csv(targets: list[Target], columns: list[Ints]) -> bytes:
    import pyarrow as pa
    import pyarrow.csv

    arrays = [
        pa.array(column, mask=column == 0 if target.is_nullable else None)
        for column, target in zip(columns, targets, strict=True)
    ]
    text = io.BytesIO()
    pyarrow.csv.write_csv(
        pa.table(arrays, names=[str(position) for position in range(len(arrays))]),
        text,
        pyarrow.csv.WriteOptions(include_header=False),
    )
    return text.getvalue()
