"""Writes the seven files of a bundle, a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.arrays import Ints, ints, ranges

HEADERS = {
    "layer": "ID,Layer Name,Layer Type",
    "resource": "ID,Resource Name,Resource Type,Resource Description,Layer ID",
    "node": "ID,Parent ID,Node Name,Node Type,Resource ID",
    "edge": "ID,Source Node ID,Target Node ID,Edge Type,Resource ID",
    "node_attribute": "Node ID,Attribute Name,Attribute Value",
    "edge_attribute": "Edge ID,Attribute Name,Attribute Value",
    "source_code": "Node ID,Source Code",
}
_ROWS_PER_BLOCK = 100_000
_TEXT = pa.large_string()


@dataclass(frozen=True)
class Coded:
    """A column of text, stored as indexes into a list of texts."""

    codes: Ints
    texts: Sequence[str]


Column = Ints | Coded  # an array holds ids, with 0 for none
Rows = Sequence[Column]


def rows_of(cells: Sequence[Sequence[str]]) -> Rows:
    """Turn rows of text into the columns that `write_sheet` takes."""
    return [Coded(np.arange(len(cells)), column) for column in zip(*cells, strict=True)]


def attribute_rows(
    owners: Column, set_of_owner: Ints, sets: Sequence[Sequence[tuple[str, str]]]
) -> Rows:
    """Make a row for each name and value in each owner's set of properties."""
    sizes = ints([len(pairs) for pairs in sets])
    counts = sizes[set_of_owner]
    pair = ranges((sizes.cumsum() - sizes)[set_of_owner], counts)
    repeated = (
        Coded(owners.codes.repeat(counts), owners.texts)
        if isinstance(owners, Coded)
        else owners.repeat(counts)
    )
    names = [name for pairs in sets for name, _ in pairs]
    values = [value for pairs in sets for _, value in pairs]
    return [repeated, Coded(pair, names), Coded(pair, values)]


def write_sheet(file: IO[bytes], kind: str, parts: Iterable[Rows], *, headers: bool) -> None:
    if headers:
        file.write(f"{HEADERS[kind]}\n".encode())
    for columns in filter(None, parts):
        for block in _blocks(columns):
            file.write(block)


def _blocks(columns: Rows) -> Iterator[bytes]:
    """Yield rows as CSV, with every cell quoted."""
    cell_getters = [_cell_getter(column) for column in columns]
    first = columns[0]
    count = len(first.codes if isinstance(first, Coded) else first)
    quote = pa.scalar('"', _TEXT)
    between = pa.scalar('","', _TEXT)
    end = pa.scalar('"\n', _TEXT)
    nothing = pa.scalar("", _TEXT)
    for start in range(0, count, _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        cells = [get_cells(block) for get_cells in cell_getters]
        joined = pc.binary_join_element_wise(*cells, between)
        lines = pc.binary_join_element_wise(quote, joined, end, nothing)
        _, offsets, data = lines.buffers()
        yield data[: np.frombuffer(offsets, np.int64)[len(lines)]].to_pybytes()


def _cell_getter(column: Column) -> Callable[[slice], pa.Array]:
    """Return a function that gives a slice of a column as escaped text."""
    if isinstance(column, Coded):
        doubled = pc.replace_substring(pa.array(column.texts, _TEXT), "\\", "\\\\")
        escaped = pc.replace_substring(doubled, '"', '\\"')
        return lambda block: escaped.take(column.codes[block])
    return lambda block: pa.array(column[block], mask=column[block] == 0).cast(_TEXT).fill_null("")
