"""Which files make up each load. Ids join rows only within one load."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from catalog.arrays import Mask, ints
from catalog.batch.properties import factorise
from catalog.errors import Problem, quoted, unreadable
from catalog.words import natural_order
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.manta.sheets import LAYOUTS, Sheet, letters, make_sheet, without_titles
from lineage.formats.tables import Table
from lineage.formats.tables.delimited import first_rows, read_table

_KINDS = {letters(kind) + plural: kind for kind in LAYOUTS for plural in ("", "s")}
_TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class SevenFiles:
    name: str
    files: dict[str, InputFile]

    def sheets(self, reading: ReadContext) -> dict[str, Sheet]:
        sheets = {}
        for kind in LAYOUTS:
            file = self.files.get(kind)
            table = read_table(file, reading) if file else Table.empty(f"{kind}.csv")
            sheets[kind] = make_sheet(
                kind, without_titles(table), reading.headers, reading.problems
            )
        return sheets


@dataclass(frozen=True)
class SingleFile:
    file: InputFile

    @property
    def name(self) -> str:
        return self.file.name

    def sheets(self, reading: ReadContext) -> dict[str, Sheet]:
        table = read_table(self.file, reading)
        code, spellings = factorise(table.column(0))
        kinds = list(LAYOUTS)
        found = (_KINDS.get(letters(spelling)) for spelling in spellings)
        kind_of_row = ints([kinds.index(kind) if kind else -1 for kind in found])[code]

        unknown = kind_of_row == -1
        if reading.headers is not False:
            unknown[: _rows_of_preamble(table, unknown)] = False
        message = f"The row starts with {{}}, which is none of {', '.join(kinds)}."
        Sheet("node", table, reading.problems).report(unknown, message, table.column(0))
        rows = table.without_first_column()
        headers = None if reading.headers else reading.headers
        return {
            kind: make_sheet(kind, rows.where(kind_of_row == place), headers, reading.problems)
            for place, kind in enumerate(kinds)
        }


def _rows_of_preamble(table: Table, unknown: Mask) -> int:
    """Titles, and a header such as "kind, id, …", before the first real row."""
    for row in range(int(np.argmin(unknown)) if len(unknown) else 0):
        cells = [letters(cell) for cell in table.row(row) if cell.strip()]
        if len(cells) > 1 and cells[0] not in ("kind", "type", "rowtype", "recordtype", "record"):
            return row
    return int(np.argmin(unknown)) if len(unknown) else 0


def _kind_in_name(file: InputFile) -> str | None:
    path = PurePosixPath(file.base_name.lower())
    return _KINDS.get(letters(path.stem)) if path.suffix in _TABLE_SUFFIXES else None


def _is_single_file(file: InputFile) -> bool:
    rows = [row for row in first_rows(file) if len(row) > 2]
    return sum(letters(row[0]) in _KINDS for row in rows) * 2 >= len(rows) > 0


def is_manta(files: Sequence[InputFile]) -> bool:
    return any(map(_kind_in_name, files)) or any(map(_is_single_file, files))


def find_packages(
    files: Sequence[InputFile], reading: ReadContext
) -> list[SevenFiles | SingleFile]:
    folders: dict[str, dict[str, InputFile]] = defaultdict(dict)
    singles, strays = [], []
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
            reading.problems.append(Problem(file.name, None, message))
        else:
            strays.append(file.name)
    if strays:
        shown = ", ".join(map(quoted, strays[:10])) + (
            f" and {len(strays) - 10:,} more" * (len(strays) > 10)
        )
        reading.warnings.append(f"Left out what is not Open Manta: {shown}.")
    bundles = [
        SevenFiles(name if name != "." else "the bundle", kinds) for name, kinds in _joined(folders)
    ]
    packages: list[SevenFiles | SingleFile] = [*bundles, *singles]
    return sorted(packages, key=lambda package: natural_order(package.name))


def _joined(folders: dict[str, dict[str, InputFile]]) -> list[tuple[str, dict[str, InputFile]]]:
    """Files scattered over folders are one bundle, unless a kind comes twice."""
    together = {kind: file for kinds in folders.values() for kind, file in kinds.items()}
    if len(folders) > 1 and len(together) == sum(map(len, folders.values())):
        return [(".", together)]
    return list(folders.items())
