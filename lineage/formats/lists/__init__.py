"""Lists of entities and of lineage, as CSV or XLSX."""

from collections.abc import Callable, Iterator, Sequence

from catalog.batch import Batch
from catalog.errors import HeadwaterError, Problem, unreadable
from lineage.formats.base import Format, ListedRow, ReadContext, without_collecting
from lineage.formats.files import InputFile
from lineage.formats.lists.layouts import LAYOUTS, Sheet, find_header
from lineage.formats.lists.paths import Cells, PathRows
from lineage.formats.tables.delimited import first_rows, read_table
from lineage.formats.tables.workbooks import read_sheets
from lineage.formats.tree_batch import TreeBatchBuilder

_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


def _candidates(files: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in files if file.named_by_user or file.name.lower().endswith(_ENDINGS)]


def _is_list(file: InputFile) -> bool:
    if file.is_workbook():
        return True
    found = find_header(first_rows(file))
    return bool(found and (len(found[2]) > 1 or not found[0]))


def _sheets(files: Sequence[InputFile], reading: ReadContext) -> Iterator[Sheet]:
    for file in _candidates(files):
        for table in read_sheets(file) if file.is_workbook() else [read_table(file, reading)]:
            if sheet := Sheet.of(table):
                yield sheet
            elif len(table):
                reading.warnings.append(f"Left out {table.file}, which has no list's header.")


@without_collecting()
def read(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    if not (sheets := list(_sheets(files, reading))):
        needs = "; ".join(" and ".join(layout.needs) for layout in LAYOUTS.values())
        raise unreadable(files[0].name, f"A list needs a header with one of: {needs}.")
    batch = TreeBatchBuilder(reading.resolver, mentions_ends=False)
    paths = PathRows(batch, reading)
    adders: dict[str, Callable[[Cells, ListedRow], None]] = {
        "entities": paths.add_entity,
        "lineage": paths.add_edge,
    }
    if any(sheet.layout.name not in adders for sheet in sheets):
        from lineage.formats.lists.dataworks import DataWorksRows  # pydantic is slow to import

        rows = DataWorksRows(batch, reading, paths)
        adders |= {"dataworks-entities": rows.add_entity, "dataworks-lineage": rows.add_edge}
    work = []
    for sheet in sheets:
        for line, cells in sheet.rows():
            reading.rows.append(ListedRow(sheet.table.file, line, ""))
            work.append((_turn(sheet, cells), adders[sheet.layout.name], cells, reading.rows[-1]))
    work.sort(key=lambda each: each[0])
    for _, add, cells, row in work:
        try:
            if "" in cells:
                raise HeadwaterError("The row has a cell under no heading. Is a quote missing?")
            add(cells, row)
        except HeadwaterError as error:
            reading.problems.append(Problem(row.file, row.line, str(error)))
    return batch.builder.build()


def _turn(sheet: Sheet, cells: Cells) -> int:
    """What is made comes before what lies in it, and both before what only names them."""
    if sheet.layout.name == "dataworks-entities":
        return not cells.get("entity_type", "").endswith("-database")
    return (
        cells.get("path", "").count("/")
        if sheet.layout.name == "entities" and "type" in cells
        else 1_000
    )


LISTS = Format(
    name="list",
    description="lists of entities or lineage as CSV or XLSX",
    recognises=lambda files: any(map(_is_list, _candidates(files))),
    read=read,
    is_list=True,
)
