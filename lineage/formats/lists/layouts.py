"""The kinds of list, and how a sheet's header tells which one it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from catalog.errors import HeadwaterError, quoted
from lineage.formats.tables import Table

Cells = dict[str, str]  # the cells of one row that are not empty, by column

_MOST_TITLE_ROWS = 10
_OTHER_HEADINGS = {
    "path": "entity fullpath entitypath",
    "from": "source sourcepath frompath srcpath src upstream",
    "to": "target targetpath topath dstpath dst destination destinationpath downstream",
    "via": "process job script",
    "owner": "owners",
    "tags": "tag",
    "src_id": "sourceid srcentityid sourceentityid",
    "dst_id": "destinationid targetid dstentityid destinationentityid",
    "src_name": "sourcename",
    "dst_name": "destinationname targetname",
}
_COLUMN_OF_HEADING = {
    heading: column for column, headings in _OTHER_HEADINGS.items() for heading in headings.split()
}
_GUARDED_FORMULA = re.compile(r"'\s*[=+@-]")


@dataclass(frozen=True)
class Layout:
    """One kind of list."""

    name: str
    title: str
    needs: tuple[str, ...]  # the columns by which it is recognised
    name_columns: tuple[str, ...]  # the columns whose cells name an entity
    example_row: Cells

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.example_row)

    @property
    def example(self) -> tuple[str, ...]:
        return tuple(self.example_row.values())

    def entity_names(self, cells: Cells) -> list[str]:
        return [cells[column] for column in self.name_columns if column in cells]

    def column_for(self, heading: str) -> str:
        """The column that a heading stands for, however it is spelled; else the heading itself."""
        letters = re.sub(r"[\W_]+", "", heading.casefold())
        for column in self.columns:
            own_letters = column.replace("_", "")
            if letters in (own_letters, own_letters.removesuffix("json")):
                return column
        column = _COLUMN_OF_HEADING.get(letters, "")
        return column if column in self.columns else heading.strip()


DATAWORKS_ENTITIES = Layout(
    name="dataworks-entities",
    title="DataWorks entities",
    needs=("entity_type", "name"),
    name_columns=(),
    example_row={
        "entity_type": "custom_entity-kpi",
        "name": "churn",
        "comment": "Customers lost in a month",
        "attributes_json": "{}",
        "custom_attributes_json": "{}",
        "parent_entity_id": "",
        "columns_json": "",
    },
)
DATAWORKS_LINEAGE = Layout(
    name="dataworks-lineage",
    title="DataWorks lineage",
    needs=("src_id", "dst_id"),
    name_columns=("src_id", "dst_id"),
    example_row={
        "src_id": "custom-api:orders",
        "src_name": "orders",
        "dst_id": "custom-report:sales",
        "dst_name": "sales",
        "task_id": "nightly",
        "task_type": "custom-sql",
        "task_attributes_json": "{}",
    },
)
LINEAGE = Layout(
    name="lineage",
    title="Lineage",
    needs=("from", "to"),
    name_columns=("from", "to", "via"),
    example_row={
        "from": "/CRM/sales/customers/email",
        "to": "/CRM/sales/customers/email",
        "kind": "DIRECT",
        "via": "tidy_emails",
        "expression": "lower(email)",
    },
)
ENTITIES = Layout(
    name="entities",
    title="Entities, tags and owners",
    needs=("path",),
    name_columns=("path",),
    example_row={
        "path": "/CRM/sales/customers/email",
        "type": "Column",
        "description": "Where we write to them",
        "owner": "Sales",
        "tags": "Email",
    },
)
LAYOUTS = {each.name: each for each in (DATAWORKS_ENTITIES, DATAWORKS_LINEAGE, LINEAGE, ENTITIES)}


@dataclass(frozen=True)
class Header:
    row: int
    layout: Layout
    columns: list[str]


def find_header(rows: Sequence[Sequence[str]]) -> Header | None:
    """The first row that has the columns of a layout. A few rows of titles may stand above it."""
    for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        for layout in LAYOUTS.values():
            columns = [layout.column_for(heading) for heading in row]
            if set(layout.needs) <= set(columns):
                return Header(number, layout, columns)
    return None


@dataclass(frozen=True)
class Sheet:
    """The rows below a list's header."""

    layout: Layout
    columns: list[str]
    table: Table

    @classmethod
    def of(cls, table: Table) -> "Sheet | None":
        header = find_header([table.row(row) for row in range(min(len(table), _MOST_TITLE_ROWS))])
        return cls(header.layout, header.columns, table.after(header.row + 1)) if header else None

    def rows(self) -> Iterator[tuple[int, Cells]]:
        """Each row's line and cells. A cell beyond the header is in the column named ""."""
        names = self.columns + [""] * len(self.table.columns)
        columns = [map(_cell_text, column.to_pylist()) for column in self.table.columns]
        for line, *cells in zip(self.table.lines.tolist(), *columns, strict=True):
            yield line, {name: cell for name, cell in zip(names, cells, strict=False) if cell}


def pop_required(cells: Cells, column: str) -> str:
    if column not in cells:
        raise HeadwaterError(f"The cell {quoted(column)} is empty.")
    return cells.pop(column)


def _cell_text(text: str) -> str:
    """Strip a cell, and drop the quote that keeps a spreadsheet from taking it for a formula."""
    if text.startswith("'") and _GUARDED_FORMULA.match(text):
        text = text[1:]
    return text.strip()
