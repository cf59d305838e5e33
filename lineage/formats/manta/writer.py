"""Writing the seven files, a block of rows at a time."""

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
    """A column of text, as places in a list of the distinct texts."""

    codes: Ints
    texts: Sequence[str]


Column = Ints | Coded  # an array holds ids, with 0 for none
Rows = Sequence[Column]


def rows_of(cells: Sequence[Sequence[str]]) -> Rows:
    return [Coded(np.arange(len(cells)), column) for column in zip(*cells, strict=True)]


def attribute_rows(
    owners: Column, set_of_owner: Ints, sets: Sequence[Sequence[tuple[str, str]]]
) -> Rows:
    """A row for each name and value of each owner's set."""
    sizes = ints([len(pairs) for pairs in sets])
    counts = sizes[set_of_owner]
    pair = ranges((sizes.cumsum() - sizes)[set_of_owner], counts)
    repeated = (
        Coded(owners.codes.repeat(counts), owners.texts)
        if isinstance(owners, Coded)
        else owners.repeat(counts)
    )
    return [
        repeated,
        *(Coded(pair, [cells[n] for pairs in sets for cells in pairs]) for n in (0, 1)),
    ]


def write_sheet(file: IO[bytes], kind: str, parts: Iterable[Rows], *, headers: bool) -> None:
    if headers:
        file.write(f"{HEADERS[kind]}\n".encode())
    for columns in filter(None, parts):
        for block in _blocks(columns):
            file.write(block)


def _blocks(columns: Rows) -> Iterator[bytes]:
    cells, first = list(map(_cells, columns)), columns[0]
    count = len(first.codes if isinstance(first, Coded) else first)
    quote, between, end, nothing = (pa.scalar(text, _TEXT) for text in ('"', '","', '"\n', ""))
    for start in range(0, count, _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        joined = pc.binary_join_element_wise(*(of(block) for of in cells), between)
        lines = pc.binary_join_element_wise(quote, joined, end, nothing)
        _, offsets, data = lines.buffers()
        yield data[: np.frombuffer(offsets, np.int64)[len(lines)]].to_pybytes()


def _cells(column: Column) -> Callable[[slice], pa.Array]:
    if isinstance(column, Coded):
        doubled = pc.replace_substring(pa.array(column.texts, _TEXT), "\\", "\\\\")
        escaped = pc.replace_substring(doubled, '"', '\\"')
        return lambda block: escaped.take(column.codes[block])
    return lambda block: pa.array(column[block], mask=column[block] == 0).cast(_TEXT).fill_null("")
