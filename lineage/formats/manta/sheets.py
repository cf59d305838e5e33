"""The seven kinds of row, their columns, and the headers that people give them."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.arrays import Mask
from catalog.errors import Problem, quoted, unreadable
from lineage.formats.tables import Table

_TITLE_ROWS = 10


@dataclass(frozen=True)
class Layout:
    """Each column's header spellings, without case, spaces or punctuation."""

    columns: dict[str, str]
    optional: int = 0  # columns at the end that a row may lack

    @property
    def required(self) -> int:
        return len(self.columns) - self.optional

    def column_headed(self, header: str) -> str | None:
        spelling = letters(header)
        return next((c for c, known in self.columns.items() if spelling in known.split()), None)


_RESOURCE = "resource resourceid"
_NAME, _VALUE = "name attributename attribute key attributekey", "value attributevalue"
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
    return re.sub(r"[\W_]+", "", text.casefold())


@dataclass(frozen=True)
class Sheet:
    """The rows of one kind, with their columns in the standard order."""

    kind: str
    table: Table
    problems: list[Problem]

    def __len__(self) -> int:
        return len(self.table)

    def text(self, column: str) -> pa.Array:
        return self.table.column(list(LAYOUTS[self.kind].columns).index(column))

    def word(self, column: str) -> pa.Array:
        """An id or a type, where surrounding spaces mean nothing."""
        return pc.utf8_trim_whitespace(self.text(column))

    def report(self, bad: Mask, message: str, *columns: pa.Array) -> None:
        """Each `{}` in the message takes the row's cell of one of the columns."""
        rows = np.flatnonzero(bad)
        cells = [column.take(rows).to_pylist() for column in columns]
        for line, *texts in zip(self.table.lines[rows].tolist(), *cells, strict=True):
            shown = (quoted(text) if isinstance(text, str) else text for text in texts)
            self.problems.append(Problem(self.table.file, line, message.format(*shown)))

    def where(self, kept: Mask) -> "Sheet":
        return replace(self, table=self.table.where(kept))


def make_sheet(kind: str, table: Table, headers: bool | None, problems: list[Problem]) -> Sheet:
    layout = LAYOUTS[kind]
    header_row = _find_header(layout, table) if headers is not False else None
    if header_row is not None:
        table = _below_header(layout, table, header_row, problems)
    elif headers:
        table = table.after(1)
    sheet = Sheet(kind, table, problems)
    filled = table.filled_widths()
    too_long, too_short = filled > len(layout.columns), table.widths < layout.required
    names = ", ".join(list(layout.columns)[: layout.required])
    expected = f"{layout.required} ({names})"
    wrong = too_long | too_short
    sheet.report(
        wrong,
        f"The row has {{}} cells, but {kind} rows have {expected}.",
        pa.array(np.where(too_long, filled, table.widths)),
    )
    return sheet.where(~wrong)


def without_titles(table: Table) -> Table:
    """A first row of one cell holds no data, unless that cell is a row that failed to split."""
    for row in range(min(len(table), _TITLE_ROWS)):
        filled = [cell for cell in table.row(row) if cell.strip()]
        if len(filled) > 1 or len(re.findall(r"[,;\t|]", filled[0] if filled else "")) > 1:
            return table.after(row)
    return table


def is_header(layout: Layout, cells: list[str]) -> bool:
    known = {layout.column_headed(cell) for cell in cells} - {None}
    return len(known) >= max(2, layout.required - 2 + (layout.required < 4) * 2)


def _find_header(layout: Layout, table: Table) -> int | None:
    for row in range(min(len(table), _TITLE_ROWS)):
        cells = table.row(row)
        if is_header(layout, cells):
            return row
        if sum(bool(cell.strip()) for cell in cells) > 1:  # more than a title
            break
    return None


def _below_header(layout: Layout, table: Table, row: int, problems: list[Problem]) -> Table:
    header = table.row(row)
    while not header[-1].strip():
        header.pop()
    headed = [layout.column_headed(cell) for cell in header]
    standard = list(layout.columns)
    rows = table.after(row + 1)
    if len(rows):  # files joined end to end repeat their header
        same = [pc.equal(rows.column(n), cell) for n, cell in enumerate(header)]
        rows = rows.where(~np.logical_and.reduce([np.asarray(flags) for flags in same]))
    in_place = all(found in (None, wanted) for found, wanted in zip(headed, standard, strict=False))
    if in_place and len(header) <= layout.required:
        return rows
    line = int(table.lines[row])
    if missing := [name for name in standard[: layout.required] if name not in headed]:
        raise unreadable(table.file, f"The header has no column for {', '.join(missing)}.", line)
    if twice := [name for name in standard if headed.count(name) > 1]:
        raise unreadable(table.file, f"The header has two columns for {twice[0]}.", line)

    filled = rows.filled_widths()
    needed = max(headed.index(name) for name in standard[: layout.required]) + 1
    wrong = (rows.widths < needed) | (filled > len(header))
    for width, at in zip(rows.widths[wrong].tolist(), rows.lines[wrong].tolist(), strict=True):
        message = f"The row has {width} cells, but the header has {len(header)}."
        problems.append(Problem(table.file, at, message))
    rows = rows.where(~wrong)
    absent = pa.repeat("", len(rows))
    columns = [rows.column(headed.index(n)) if n in headed else absent for n in standard]
    return replace(rows, columns=columns, widths=np.full(len(rows), len(standard), np.int32))
