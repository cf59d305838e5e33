"""Defines the seven kinds of row, and matches a file's headers and columns to them."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.arrays import Mask
from catalog.errors import Problem, quoted, unreadable
from lineage.formats.tables import Table, as_mask, trimmed

_TITLE_ROWS = 10


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of row, in their standard order."""

    columns: dict[str, str]  # each one's headers, as `letters` gives them, a space apart
    optional: int = 0  # columns at the end that a row may lack

    @property
    def required(self) -> int:
        return len(self.columns) - self.optional

    def column_headed(self, header: str) -> str | None:
        spelling = letters(header)
        for column, spellings in self.columns.items():
            if spelling in spellings.split():
                return column
        return None


_RESOURCE = "resource resourceid"
_NAME = "name attributename attribute key attributekey"
_VALUE = "value attributevalue"
LAYOUTS = {
    "layer": Layout({"id": "id layerid", "name": "name layername", "type": "type layertype"}),
    "resource": Layout(
        {
            "id": "id resourceid",
            "name": "name resourcename",
            "type": "type resourcetype",
            "description": "description resourcedescription",
            "layer": "layer layerid",
        }
    ),
    "node": Layout(
        {
            "id": "id nodeid",
            "parent": "parent parentid parentnode parentnodeid",
            "name": "name nodename",
            "type": "type nodetype",
            "resource": _RESOURCE,
            "flag": "flag remove removal removeflag removalflag",
        },
        optional=1,
    ),
    "edge": Layout(
        {
            "id": "id edgeid",
            "source": "source sourceid sourcenode sourcenodeid from fromid",
            "target": "target targetid targetnode targetnodeid to toid",
            "type": "type edgetype kind",
            "resource": _RESOURCE,
        }
    ),
    "node_attribute": Layout({"node": "node nodeid id nodepath", "name": _NAME, "value": _VALUE}),
    "edge_attribute": Layout({"edge": "edge edgeid id", "name": _NAME, "value": _VALUE}),
    # An export has a node's id and its code. A scanner has an id and a file's path and hash.
    "source_code": Layout(
        {
            "id": "id node nodeid sourcecodeid",
            "text": "code sourcecode source text path filepath",
            "hash": "hash",
            "technology": "technology",
            "connection": "connection",
        },
        optional=3,
    ),
}


def letters(text: str) -> str:
    """Reduce text to its letters and digits in lower case, for comparing spellings."""
    return re.sub(r"[\W_]+", "", text.casefold())


@dataclass(frozen=True)
class Sheet:
    """The rows of one kind, with their columns in the standard order."""

    kind: str
    table: Table
    problems: list[Problem]
    _trimmed: dict[str, pa.Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.table)

    def text(self, column: str) -> pa.Array:
        return self.table.column(list(LAYOUTS[self.kind].columns).index(column))

    def trimmed(self, column: str) -> pa.Array:
        """Return a column without surrounding spaces, which mean nothing in an id or a type."""
        if column not in self._trimmed:
            self._trimmed[column] = trimmed(self.text(column))
        return self._trimmed[column]

    def add_problems(self, bad: Mask, message: str, *columns: pa.Array) -> None:
        """Add a problem for each bad row. Each `{}` in the message takes a column's cell."""
        rows = np.flatnonzero(bad)
        cells = [column.take(rows).to_pylist() for column in columns]
        for line, *texts in zip(self.table.lines[rows].tolist(), *cells, strict=True):
            shown = (quoted(text) if isinstance(text, str) else text for text in texts)
            self.problems.append(Problem(self.table.file, line, message.format(*shown)))

    def where(self, kept: Mask) -> "Sheet":
        return self if kept.all() else replace(self, table=self.table.where(kept))


def make_sheet(kind: str, table: Table, headers: bool | None, problems: list[Problem]) -> Sheet:
    """Drop a table's header and put its columns in order. Rows of a wrong width are problems."""
    layout = LAYOUTS[kind]
    header_row = _find_header(layout, table) if headers is not False else None
    if header_row is not None:
        table = _below_header(layout, table, header_row, problems)
    elif headers:
        table = table.after(1)
    sheet = Sheet(kind, table, problems)
    filled = table.filled_widths()
    too_long = filled > len(layout.columns)
    too_short = table.widths < layout.required
    names = ", ".join(list(layout.columns)[: layout.required])
    expected = f"{layout.required} ({names})"
    wrong = too_long | too_short
    sheet.add_problems(
        wrong,
        f"The row has {{}} cells, but {kind} rows have {expected}.",
        pa.array(np.where(too_long, filled, table.widths)),
    )
    return sheet.where(~wrong)


def without_titles(table: Table) -> Table:
    """Drop the rows of one cell at the top, unless that cell is a row that failed to split."""
    for row in range(min(len(table), _TITLE_ROWS)):
        filled = [cell for cell in table.row(row) if cell.strip()]
        if len(filled) > 1 or len(re.findall(r"[,;\t|]", filled[0] if filled else "")) > 1:
            return table.after(row)
    return table


def is_header(layout: Layout, cells: list[str]) -> bool:
    """Whether a row names all of a short layout's columns, or all but two of a longer one's."""
    known = {layout.column_headed(cell) for cell in cells} - {None}
    needed = layout.required if layout.required < 4 else layout.required - 2
    return len(known) >= needed


def _find_header(layout: Layout, table: Table) -> int | None:
    for row in range(min(len(table), _TITLE_ROWS)):
        cells = table.row(row)
        if is_header(layout, cells):
            return row
        if sum(bool(cell.strip()) for cell in cells) > 1:  # more than a title
            break
    return None


def _equal_to(cells: list[str], rows: Table) -> Mask:
    """Return a mask of the rows that start with just these cells."""
    same = np.ones(len(rows), np.bool_)
    for position, cell in enumerate(cells):
        if same.any():
            same &= as_mask(pc.equal(rows.column(position), cell))
    return same


def _below_header(layout: Layout, table: Table, row: int, problems: list[Problem]) -> Table:
    """Return the rows below a header, with their columns in the standard order."""
    header = table.row(row)
    while not header[-1].strip():
        header.pop()
    headed = [layout.column_headed(cell) for cell in header]
    standard = list(layout.columns)
    rows = table.after(row + 1)
    if len(rows):  # files joined end to end repeat their header
        rows = rows.where(~_equal_to(header, rows))
    in_order = all(found in (None, wanted) for found, wanted in zip(headed, standard, strict=False))
    if in_order and len(header) <= layout.required:
        return rows
    line = int(table.lines[row])
    if missing := [name for name in standard[: layout.required] if name not in headed]:
        raise unreadable(table.file, f"The header has no column for {', '.join(missing)}.", line)
    if twice := [name for name in standard if headed.count(name) > 1]:
        raise unreadable(table.file, f"The header has two columns for {twice[0]}.", line)

    filled = rows.filled_widths()
    needed = max(headed.index(name) for name in standard[: layout.required]) + 1
    wrong = (rows.widths < needed) | (filled > len(header))
    for width, row_line in zip(
        rows.widths[wrong].tolist(), rows.lines[wrong].tolist(), strict=True
    ):
        message = f"The row has {width} cells, but the header has {len(header)}."
        problems.append(Problem(table.file, row_line, message))
    rows = rows.where(~wrong)
    absent = pa.repeat("", len(rows))
    columns = [rows.column(headed.index(name)) if name in headed else absent for name in standard]
    return replace(rows, columns=columns, widths=np.full(len(rows), len(standard), np.int32))
