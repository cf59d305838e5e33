"""Writes an export into a folder or a zip."""

import zipfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from catalog.errors import HeadwaterError
from catalog.progress import Progress, silent
from catalog.read.reader import CatalogReader
from lineage.exports.drafts import drafted, refuse_to_overwrite
from lineage.exports.sheets import Sheets
from lineage.formats.manta.writer import HEADERS, write_sheet

FileOpener = Callable[[str], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class ExportOptions:
    """What to export. It is stored in an export job's arguments."""

    provider: int | None = None  # none for the whole catalog
    headers: bool = True
    source_code: bool = True


@dataclass(frozen=True)
class ExportResult:
    revision: int
    entities: int
    edges: int
    edges_left_out: int  # those with only one end in the export


def export_to(
    path: Path,
    reader: CatalogReader,
    options: ExportOptions,
    progress: Progress = silent,
    *,
    overwrite: bool = False,
) -> ExportResult:
    """Export to a zip if the path ends in .zip, and else to a folder."""
    is_zip = path.suffix.lower() == ".zip"
    targets = [path] if is_zip else [path / f"{kind}.csv" for kind in HEADERS]
    if not overwrite:
        refuse_to_overwrite(targets)

    with drafted(path) as draft:
        if is_zip:
            with draft.open("wb") as file:
                result = write_zip(file, reader, options, progress)
            draft.replace(path)
        else:
            draft.mkdir()
            result = _write_files(lambda name: (draft / name).open("wb"), reader, options, progress)
            path.mkdir(exist_ok=True)
            _replace_files(targets, draft)
    return result


def write_zip(
    file: IO[bytes], reader: CatalogReader, options: ExportOptions, progress: Progress
) -> ExportResult:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        return _write_files(
            lambda name: archive.open(name, "w", force_zip64=True), reader, options, progress
        )


def check_export(reader: CatalogReader, options: ExportOptions) -> None:
    if options.provider and reader.state.tree.parent[reader.require(options.provider)]:
        raise HeadwaterError("Only a provider can be exported on its own.")


def _write_files(
    open_file: FileOpener, reader: CatalogReader, options: ExportOptions, progress: Progress
) -> ExportResult:
    check_export(reader, options)
    sheets = Sheets(reader, options.provider, source_code=options.source_code)
    for done, (kind, parts) in enumerate(sheets.all()):
        progress(f"Writing {kind}.csv", done / len(HEADERS))
        with open_file(f"{kind}.csv") as file:
            write_sheet(file, kind, parts, headers=options.headers)
    return ExportResult(
        revision=reader.revision,
        entities=len(sheets.nodes),
        edges=len(sheets.edges),
        edges_left_out=sheets.edges_left_out,
    )


def _replace_files(targets: list[Path], folder: Path) -> None:
    """Replace each target with its namesake in the folder, or delete it if it has none."""
    for target in targets:
        written = folder / target.name
        if written.exists():
            written.replace(target)
        else:
            target.unlink(missing_ok=True)
