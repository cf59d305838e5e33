"""Reads CSV and XLSX files, as people and programs save them, into tables of text."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.arrays import Ints, Mask, ints


@dataclass(frozen=True)
class Table:
    """Rows of text, stored by column. A cell that a short row lacks reads as empty."""

    file: str
    columns: list[pa.Array]  # of type `pa.string()`
    widths: Ints  # how many cells each row has
    lines: Ints  # where each row starts in the file

    @classmethod
    def empty(cls, file: str) -> "Table":
        return cls(file, [], ints(), ints())

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, position: int) -> pa.Array:
        return self.columns[position] if position < len(self.columns) else pa.repeat("", len(self))

    def row(self, row: int) -> list[str]:
        return [column[row].as_py() for column in self.columns[: self.widths[row]]]

    def filled_widths(self) -> Ints:
        """Return each row's width without the blank cells at its end, which spreadsheets add."""
        widths = np.zeros(len(self), np.int32)
        for width in range(len(self.columns), 0, -1):
            if widths.all():
                break
            widths[(widths == 0) & ~is_blank(self.columns[width - 1])] = width
        return widths

    def where(self, kept: Mask) -> "Table":
        if kept.all():
            return self
        columns = [column.filter(kept) for column in self.columns]
        return Table(self.file, columns, self.widths[kept], self.lines[kept])

    def after(self, rows: int) -> "Table":
        """Return the table without its first rows."""
        columns = [column[rows:] for column in self.columns]
        return Table(self.file, columns, self.widths[rows:], self.lines[rows:])

    def without_first_column(self) -> "Table":
        return replace(self, columns=self.columns[1:], widths=self.widths - 1)


def as_mask(flags: pa.Array) -> Mask:
    return np.array(flags, dtype=np.bool_)


def is_empty(column: pa.Array) -> Mask:
    return as_mask(pc.equal(pc.binary_length(column), 0))


def is_blank(column: pa.Array) -> Mask:
    if not _may_hold_spaces(column):
        return is_empty(column)
    return is_empty(column) | as_mask(pc.ascii_is_space(column))


def trimmed(column: pa.Array) -> pa.Array:
    """Return the cells without surrounding spaces. A column that has none at all is not copied."""
    return pc.utf8_trim_whitespace(column) if _may_hold_spaces(column) else column


def _may_hold_spaces(column: pa.Array) -> bool:
    if not len(column):
        return False
    _, offset_buffer, text_buffer = column.buffers()
    # The buffers may also hold rows that were cut off, such as a header with a space in it.
    offsets = np.frombuffer(offset_buffer, np.int32, count=column.offset + len(column) + 1)
    # As signed bytes, all that could be a space is at most the ASCII one.
    text = np.frombuffer(text_buffer or b"", np.int8)[offsets[column.offset] : offsets[-1]]
    return bool(text.min(initial=127) <= ord(" "))
