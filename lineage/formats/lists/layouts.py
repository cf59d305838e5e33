"""The kinds of list, told by their headers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lineage.formats.tables import Table

_TITLE_ROWS = 10
_SPELLINGS = {
    spelling: name
    for name, spellings in {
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
    }.items()
    for spelling in spellings.split()
}
_GUARDED_FORMULA = re.compile(r"'\s*[=+@-]")


@dataclass(frozen=True)
class Layout:
    name: str
    title: str
    needs: tuple[str, ...]
    columns: tuple[str, ...]
    example: tuple[str, ...]


LAYOUTS = {
    layout.name: layout
    for layout in (
        Layout(
            "dataworks-entities",
            "DataWorks entities",
            ("entity_type", "name"),
            (
                "entity_type",
                "name",
                "comment",
                "attributes_json",
                "custom_attributes_json",
                "parent_entity_id",
                "columns_json",
            ),
            ("custom_entity-kpi", "churn", "Customers lost in a month", "{}", "{}", "", ""),
        ),
        Layout(
            "dataworks-lineage",
            "DataWorks lineage",
            ("src_id", "dst_id"),
            (
                "src_id",
                "src_name",
                "dst_id",
                "dst_name",
                "task_id",
                "task_type",
                "task_attributes_json",
            ),
            (
                "custom-api:orders",
                "orders",
                "custom-report:sales",
                "sales",
                "nightly",
                "custom-sql",
                "{}",
            ),
        ),
        Layout(
            "lineage",
            "Lineage",
            ("from", "to"),
            ("from", "to", "kind", "via", "expression"),
            (
                "/CRM/sales/customers/email",
                "/CRM/sales/customers/email",
                "DIRECT",
                "tidy_emails",
                "lower(email)",
            ),
        ),
        Layout(
            "entities",
            "Entities, tags and owners",
            ("path",),
            ("path", "type", "description", "owner", "tags"),
            ("/CRM/sales/customers/email", "Column", "Where we write to them", "Sales", "Email"),
        ),
    )
}


def _column_name(layout: Layout, heading: str) -> str:
    letters = re.sub(r"[\W_]+", "", heading.casefold())
    own = {
        name.replace("_", "").removesuffix(end): name
        for name in layout.columns
        for end in ("", "json")
    }
    name = own.get(letters) or _SPELLINGS.get(letters, "")
    return name if name in layout.columns else heading.strip()


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int, Layout, list[str]] | None:
    """Titles may stand above it."""
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        for layout in LAYOUTS.values():
            names = [_column_name(layout, heading) for heading in row]
            if set(layout.needs) <= set(names):
                return place, layout, names
    return None


@dataclass(frozen=True)
class Sheet:
    layout: Layout
    names: list[str]
    table: Table

    @classmethod
    def of(cls, table: Table) -> "Sheet | None":
        found = find_header([table.row(row) for row in range(min(len(table), _TITLE_ROWS))])
        return cls(found[1], found[2], table.after(found[0] + 1)) if found else None

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Only the cells that hold something. One beyond the header has the name ""."""
        names = [*self.names, *[""] * len(self.table.columns)]
        columns = (map(_cell, column.to_pylist()) for column in self.table.columns)
        for line, *cells in zip(self.table.lines.tolist(), *columns, strict=True):
            yield line, {name: cell for name, cell in zip(names, cells, strict=False) if cell}


def _cell(text: str) -> str:
    return (text[1:] if text[:1] == "'" and _GUARDED_FORMULA.match(text) else text).strip()
