"""Reads delimited text: with Arrow if it is a clean rectangle, else with the csv module."""

import csv
import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from catalog import limits
from catalog.arrays import ints
from catalog.errors import Problem, unreadable
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.tables import Table
from lineage.formats.tables.dialect import (
    Dialect,
    declares_delimiter,
    dialect_of,
    quoting_guesses,
    with_lone_backslashes_escaped,
)
from lineage.formats.tables.sizes import (
    CELL_TOO_LONG,
    count_byte,
    refuse_long_rows,
    without_blank_end,
)
from lineage.formats.text import as_utf8, sample_text

_SAMPLE_BYTES = 64 * 1024
_ROWS_PER_CHUNK = 50_000

csv.field_size_limit(limits.CELL_BYTES)


def first_rows(file: InputFile) -> list[list[str]]:
    """Read a file's first rows roughly, to recognise its format."""
    sample = sample_text(file.head(_SAMPLE_BYTES))
    return dialect_of(sample).sample_rows(sample)


def read_table(file: InputFile, context: ReadContext) -> Table:
    """Read a file's rows that are not blank. One that cannot be split becomes a problem.

    If backslashes may or may not be escapes, the quoting that gives fewer problems wins.
    """
    refuse_long_rows(file)
    data = without_blank_end(as_utf8(file, context))
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")  # the cut may split a character
    attempts = []
    for dialect in quoting_guesses(data, dialect_of(sample)):
        text = with_lone_backslashes_escaped(data) if dialect.backslash_escapes else data
        problems: list[Problem] = []
        table = _read_rectangle(file.name, text, dialect, sample)
        if table is None:
            table = _read_ragged(file.name, text, dialect, problems)
        attempts.append((table, problems))
        if not problems:
            break
    table, problems = min(attempts, key=lambda attempt: len(attempt[1]))
    context.problems.extend(problems)
    table = table.where(table.filled_widths() > 0)
    return table.after(1) if declares_delimiter(sample) else table


def _read_rectangle(name: str, data: bytes, dialect: Dialect, sample: str) -> Table | None:
    """Read quickly with Arrow, or return None unless all rows are well quoted and of one width."""
    rows = dialect.sample_rows(sample)
    if dialect.padded or not rows:
        return None
    with ThreadPoolExecutor(1) as thread:
        is_well_quoted = thread.submit(_is_well_quoted, data, dialect)
        table = _read_with_arrow(name, data, dialect, width=len(rows[0]))
        return table if is_well_quoted.result() else None


def _read_with_arrow(name: str, data: bytes, dialect: Dialect, width: int) -> Table | None:
    names = [str(position) for position in range(min(width, limits.CELLS_IN_ROW))]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            # Each of Arrow's threads would keep its memory, and another checks the quotes already.
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=4 * limits.MIB, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                escape_char="\\" if dialect.backslash_escapes else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:  # rows of several widths, or a cell longer than a block
        return None
    count = len(parsed)
    in_chunks = parsed.columns
    del parsed
    # Popping frees each column's chunks as soon as they are joined.
    columns = [in_chunks.pop(0).combine_chunks() for _ in names]
    lines = np.arange(1, count + 1, dtype=np.int32)
    row_ends = count if data.endswith(b"\n") else count - 1
    if count_byte(data, b"\n") > row_ends:  # some cells hold line breaks
        breaks = sum(ints(pc.count_substring(column, "\n")) for column in columns)
        lines += np.cumsum(breaks, dtype=np.int32) - breaks
    return Table(name, columns, np.full(count, len(names), np.int32), lines)


def _is_well_quoted(data: bytes, dialect: Dialect) -> bool:
    """Whether every cell is quoted properly. Arrow would accept anything, even an open quote."""
    delimiter = f"\\x{ord(dialect.delimiter):02x}"
    inside = r'[^"\\]|""|\\[\\"]' if dialect.backslash_escapes else r'[^"]|""'
    cell = rf'(?:"(?:{inside})*"|[^"\r\n{delimiter}]*)'
    whole = pa.Array.from_buffers(
        pa.binary(), 1, [None, pa.py_buffer(ints([0, len(data)])), pa.py_buffer(data)]
    )
    pattern = rf"\A{cell}(?:[{delimiter}\r\n]{cell})*\z"
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def _read_ragged(name: str, data: bytes, dialect: Dialect, problems: list[Problem]) -> Table:
    """Read rows of any width with the csv module."""
    rows = _numbered_rows(name, data, dialect, problems)
    chunks = []
    widths = []
    lines = []
    while chunk := list(islice(rows, _ROWS_PER_CHUNK)):
        lines += [line for line, _ in chunk]
        widths += [len(cells) for _, cells in chunk]
        columns = zip_longest(*(cells for _, cells in chunk), fillvalue="")
        arrays = [pa.array(column, pa.string()) for column in columns]
        chunks.append(pa.table(arrays, names=[str(number) for number in range(len(arrays))]))
    if not chunks:
        return Table.empty(name)
    whole = pa.concat_tables(chunks, promote_options="default")
    filled = [column.combine_chunks().fill_null("") for column in whole.columns]
    return Table(name, filled, ints(widths), ints(lines))


def _numbered_rows(
    name: str, data: bytes, dialect: Dialect, problems: list[Problem]
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line that it starts on, and go on after a bad one."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = dialect.reader(text, strict=True)
    line = 1
    while True:
        try:
            for cells in reader:
                if any(cells[limits.CELLS_IN_ROW :]):
                    message = (
                        f"The row has {len(cells):,} cells; the limit is {limits.CELLS_IN_ROW}."
                    )
                    problems.append(Problem(name, line, message))
                elif cells:
                    yield line, cells[: limits.CELLS_IN_ROW]
                line = reader.line_num + 1
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise unreadable(name, CELL_TOO_LONG, line) from None
            problems.append(Problem(name, line, _quoting_problem(error, line, reader.line_num)))
            line = reader.line_num + 1


def _quoting_problem(error: csv.Error, first_line: int, last_line: int) -> str:
    span = f" The row runs on to line {last_line}." if last_line > first_line else ""
    if "end of data" in str(error):
        return f"A quote is never closed. Is the file cut short?{span}"
    return f'Text follows a closing quote. Inside a cell, write a quote as \\" or "".{span}'
