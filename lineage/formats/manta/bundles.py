"""Groups files into bundles. Ids join rows only within one bundle."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from catalog.arrays import Mask, ints
from catalog.batch.properties import factorise
from catalog.errors import Problem, quoted, unreadable
from catalog.words import natural_order
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.manta.nodes import Nodes, read_nodes
from lineage.formats.manta.sheets import LAYOUTS, Sheet, letters, make_sheet, without_titles
from lineage.formats.tables import Table
from lineage.formats.tables.delimited import first_rows, read_table

_KINDS = {letters(kind) + plural: kind for kind in LAYOUTS for plural in ("", "s")}
_KINDS_OF_NODES = ("layer", "resource", "node")
_TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class SevenFiles:
    """A bundle with a file for each kind of row. Any of them may be missing."""

    name: str
    files: dict[str, InputFile]

    def read(self, context: ReadContext) -> tuple[Nodes, dict[str, Sheet]]:
        """Its nodes, and its other sheets. A thread reads those while the nodes are checked."""
        node_problems: list[Problem] = []  # apart from the thread's, so that their order is fixed
        of_nodes = {
            kind: replace(sheet, problems=node_problems)
            for kind, sheet in self._sheets(_KINDS_OF_NODES, context).items()
        }
        other_kinds = [kind for kind in LAYOUTS if kind not in _KINDS_OF_NODES]
        with ThreadPoolExecutor(1) as thread:
            reading = thread.submit(self._sheets, other_kinds, context)
            nodes = _take_nodes(of_nodes)
        others = reading.result()
        context.problems.extend(node_problems)
        return nodes, others

    def _sheets(self, kinds: Sequence[str], context: ReadContext) -> dict[str, Sheet]:
        sheets = {}
        for kind in kinds:
            file = self.files.get(kind)
            table = read_table(file, context) if file else Table.empty(f"{kind}.csv")
            table = without_titles(table)
            sheets[kind] = make_sheet(kind, table, context.headers, context.problems)
        return sheets


@dataclass(frozen=True)
class SingleFile:
    """A bundle in one file, whose rows each start with their kind."""

    file: InputFile

    @property
    def name(self) -> str:
        return self.file.name

    def read(self, context: ReadContext) -> tuple[Nodes, dict[str, Sheet]]:
        """Its nodes, and its other sheets."""
        sheets = self._sheets(context)
        return _take_nodes(sheets), sheets

    def _sheets(self, context: ReadContext) -> dict[str, Sheet]:
        table = read_table(self.file, context)
        code, spellings = factorise(table.column(0))
        kinds = list(LAYOUTS)
        found = (_KINDS.get(letters(spelling)) for spelling in spellings)
        kind_of_row = ints([kinds.index(kind) if kind else -1 for kind in found])[code]

        unknown = kind_of_row == -1
        if context.headers is not False:
            unknown[: _rows_of_preamble(table, unknown)] = False
        message = f"The row starts with {{}}, which is none of {', '.join(kinds)}."
        Sheet("node", table, context.problems).add_problems(unknown, message, table.column(0))
        rows = table.without_first_column()
        # Such a file has at most one header, so no kind's first row may be dropped as one.
        headers = None if context.headers else context.headers
        return {
            kind: make_sheet(kind, rows.where(kind_of_row == position), headers, context.problems)
            for position, kind in enumerate(kinds)
        }


def _take_nodes(sheets: dict[str, Sheet]) -> Nodes:
    """Read the nodes, and remove the sheets that they came from, which frees those."""
    return read_nodes(sheets.pop("layer"), sheets.pop("resource"), sheets.pop("node"))


def _rows_of_preamble(table: Table, unknown: Mask) -> int:
    """Count the titles, and any header such as `kind, id, …`, before the first real row."""
    first_known = int(np.argmin(unknown)) if len(unknown) else 0
    for row in range(first_known):
        cells = [letters(cell) for cell in table.row(row) if cell.strip()]
        if len(cells) > 1 and cells[0] not in ("kind", "type", "rowtype", "recordtype", "record"):
            return row
    return first_known


def _kind_in_name(file: InputFile) -> str | None:
    path = PurePosixPath(file.base_name.lower())
    return _KINDS.get(letters(path.stem)) if path.suffix in _TABLE_SUFFIXES else None


def _is_single_file(file: InputFile) -> bool:
    """Whether at least half of a file's first rows start with a kind."""
    rows = [row for row in first_rows(file) if len(row) > 2]
    with_kind = sum(letters(row[0]) in _KINDS for row in rows)
    return bool(rows) and with_kind * 2 >= len(rows)


def is_manta(files: Sequence[InputFile]) -> bool:
    return any(map(_kind_in_name, files)) or any(map(_is_single_file, files))


def find_bundles(files: Sequence[InputFile], context: ReadContext) -> list[SevenFiles | SingleFile]:
    """Group files into bundles, in the order of their names. Other files are left out."""
    folders: dict[str, dict[str, InputFile]] = defaultdict(dict)
    bundles: list[SevenFiles | SingleFile] = []
    singles = []
    strays = []
    for file in files:
        kind = _kind_in_name(file)
        if kind and not (kind in ("node", "edge") and _is_single_file(file)):
            folder = folders[str(PurePosixPath(file.name).parent)]
            if kind in folder:
                message = f"{folder[kind].name} holds the {kind} rows too. Keep one of the two."
                raise unreadable(file.name, message)
            folder[kind] = file
        elif _is_single_file(file):
            singles.append(SingleFile(file))
        elif file.named_by_user:
            message = (
                "It is not named as one of the seven files, nor do its rows start with a kind."
            )
            context.problems.append(Problem(file.name, None, message))
        else:
            strays.append(file.name)
    if strays:
        shown = ", ".join(map(quoted, strays[:10]))
        if len(strays) > 10:
            shown += f" and {len(strays) - 10:,} more"
        context.warnings.append(f"Left out what is not Open Manta: {shown}.")
    for name, files_by_kind in _merge_folders(folders):
        bundles.append(SevenFiles("the bundle" if name == "." else name, files_by_kind))
    bundles += singles
    return sorted(bundles, key=lambda bundle: natural_order(bundle.name))


def _merge_folders(
    folders: dict[str, dict[str, InputFile]],
) -> list[tuple[str, dict[str, InputFile]]]:
    """Take files that are scattered over folders for one bundle, unless a kind comes twice."""
    together = {kind: file for kinds in folders.values() for kind, file in kinds.items()}
    if len(folders) > 1 and len(together) == sum(map(len, folders.values())):
        return [(".", together)]
    return list(folders.items())
