"""Exports that a worker makes for a user to download."""

import tempfile
import zlib
from dataclasses import asdict
from typing import IO, Any

from django.core.files import File
from django.db.models import QuerySet

from catalog.access.models import User
from catalog.errors import HeadwaterError, NotFoundError
from catalog.progress import Progress
from catalog.read.reader import CatalogReader
from lineage.exports.bundles import ExportOptions, check_export, write_zip
from lineage.exports.serializers import ExportResultSerializer
from lineage.jobs.handlers import JobHandler, register_handler
from lineage.jobs.models import Job
from lineage.jobs.queue import enqueue
from lineage.serializers import serialize


def queue_export(reader: CatalogReader, options: ExportOptions) -> Job:
    """Queue an export of what the reader's user sees at the reader's revision."""
    check_export(reader, options)
    job = Job(
        kind=Job.Kind.EXPORT,
        title=f"headwater-revision-{reader.revision}.zip",
        arguments=asdict(options) | {"revision": reader.revision},
        created_by=reader.user,
    )
    return enqueue(job)


def exports_of(user: User) -> QuerySet[Job]:
    return Job.objects.filter(kind=Job.Kind.EXPORT, created_by=user)


def open_export(job: Job) -> IO[bytes]:
    """Open an export's zip, unless what its user may see has changed since it was made."""
    if not job.file or job.created_by is None:
        raise NotFoundError("This export is not ready, or is no longer kept.")
    reader = CatalogReader.for_user(job.created_by, job.arguments["revision"])
    if job.result.get("access") != _access_digest(reader):
        raise NotFoundError("Your access has changed since this export. Make a new one.")
    file: IO[bytes] = job.file.storage.open(job.file.name or "")
    return file


def _run_export(job: Job, progress: Progress) -> dict[str, Any]:
    if job.created_by is None:
        raise HeadwaterError("The user who asked for this export was removed.")
    arguments = dict(job.arguments)
    reader = CatalogReader.for_user(job.created_by, arguments.pop("revision"))
    with tempfile.TemporaryFile() as file:
        result = write_zip(file, reader, ExportOptions(**arguments), progress)
        job.file.save(job.id.hex, File(file), save=False)
    Job.objects.filter(pk=job.pk).update(file=job.file.name)
    return serialize(ExportResultSerializer, result) | {"access": _access_digest(reader)}


def _access_digest(reader: CatalogReader) -> int:
    return zlib.crc32(reader.visible.data)


register_handler(Job.Kind.EXPORT, JobHandler(_run_export))
