"""An export, into a folder or a zip, by a command or by a worker."""

import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.db.models import QuerySet

from catalog.access.models import User
from catalog.errors import HeadwaterError, NotFoundError
from catalog.progress import Progress, silent
from catalog.read.reader import CatalogReader
from lineage.exports.drafts import drafted, refuse_to_overwrite
from lineage.exports.sheets import Sheets
from lineage.formats.manta.writer import HEADERS, write_sheet
from lineage.jobs.models import Job
from lineage.jobs.queue import enqueue

Opener = Callable[[str], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Export:
    provider: int | None = None
    headers: bool = True
    source_code: bool = True


def export_to(
    path: Path,
    reader: CatalogReader,
    export: Export,
    progress: Progress = silent,
    *,
    overwrite: bool = False,
) -> dict[str, Any]:
    """A path that ends in .zip becomes a zip, and any other a folder."""
    is_zip = path.suffix.lower() == ".zip"
    targets = [path] if is_zip else [path / f"{kind}.csv" for kind in HEADERS]
    if not overwrite:
        refuse_to_overwrite(targets)
    with drafted(path) as draft:
        if is_zip:
            with draft.open("wb") as file:
                result = _write_zip(file, reader, export, progress)
            draft.replace(path)
            return result
        draft.mkdir()
        result = _write(lambda name: (draft / name).open("wb"), reader, export, progress)
        path.mkdir(exist_ok=True)
        for target in targets:
            if (draft / target.name).exists():
                (draft / target.name).replace(target)
            else:
                target.unlink(missing_ok=True)
    return result


def queue_export(reader: CatalogReader, export: Export, *, by: User) -> Job:
    _check(reader, export)
    revision = reader.revision
    arguments = asdict(export) | {"revision": revision}
    return enqueue(
        Job(
            kind=Job.Kind.EXPORT,
            title=f"headwater-revision-{revision}.zip",
            arguments=arguments,
            created_by=by,
        )
    )


def exports_of(user: User) -> QuerySet[Job]:
    return Job.objects.filter(kind=Job.Kind.EXPORT, created_by=user)


def exported_file(job: Job) -> IO[bytes]:
    """Grants may have been taken away since it was made."""
    if not job.file or job.created_by is None:
        raise NotFoundError("This export is not ready, or is no longer kept.")
    if job.result.get("access") != _access(
        CatalogReader.for_user(job.created_by, job.arguments["revision"])
    ):
        raise NotFoundError("Your access has changed since this export. Make a new one.")
    file: IO[bytes] = job.file.storage.open(job.file.name or "")
    return file


def _access(reader: CatalogReader) -> int:
    return zlib.crc32(reader.visible.data)


def run_export(job: Job, progress: Progress) -> dict[str, Any]:
    if job.created_by is None:
        raise HeadwaterError("The user who asked for this export was removed.")
    arguments = dict(job.arguments)
    reader = CatalogReader.for_user(job.created_by, arguments.pop("revision"))
    with tempfile.TemporaryFile() as file:
        result = _write_zip(file, reader, Export(**arguments), progress)
        job.file.save(job.id.hex, File(file), save=False)
    Job.objects.filter(pk=job.pk).update(file=job.file.name)
    return result | {"access": _access(reader)}


def _check(reader: CatalogReader, export: Export) -> None:
    if export.provider and reader.state.tree.parent[reader.require(export.provider)]:
        raise HeadwaterError("Only a provider can be exported on its own.")


def _write_zip(
    file: IO[bytes], reader: CatalogReader, export: Export, progress: Progress
) -> dict[str, Any]:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        return _write(
            lambda name: archive.open(name, "w", force_zip64=True), reader, export, progress
        )


def _write(
    open_file: Opener, reader: CatalogReader, export: Export, progress: Progress
) -> dict[str, Any]:
    _check(reader, export)
    sheets = Sheets(reader, export.provider, source_code=export.source_code)
    for done, (kind, parts) in enumerate(sheets.all()):
        progress(f"Writing {kind}.csv", done / len(HEADERS))
        with open_file(f"{kind}.csv") as file:
            write_sheet(file, kind, parts, headers=export.headers)
    return {
        "revision": reader.revision,
        "entities": len(sheets.nodes),
        "edges": len(sheets.edges),
        "edges_left_out": sheets.edges_left_out,
    }
