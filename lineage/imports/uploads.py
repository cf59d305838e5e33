"""Uploaded files, imported by a worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import UploadedFile
from django.db import DatabaseError
from django.http import FileResponse
from django.utils import timezone

from catalog import limits
from catalog.access.models import User
from catalog.errors import BadInputError, HeadwaterError, NotFoundError
from catalog.models import Revision
from catalog.progress import Progress
from catalog.write.commit import CommitOptions, MassRemovalError, check_source_name
from lineage.formats.base import SqlOptions
from lineage.formats.files import InputFile
from lineage.formats.text import check_encoding
from lineage.imports.files import ImportResult, ReadOptions, import_files, source_name_for
from lineage.imports.row_results import RowResults
from lineage.jobs.models import Job
from lineage.jobs.queue import JobRefusedError, cancel, cancellation, enqueue, requeue


@dataclass(frozen=True)
class Upload:
    """What the person who uploads a file chooses."""

    source: str = ""
    add: bool = False
    dry_run: bool = False
    allow_mass_removal: bool = False
    skip_bad_rows: bool = False
    headers: bool | None = None
    format: str | None = None
    encoding: str | None = None
    dialect: str | None = None
    provider: str | None = None
    schema: str | None = None


def queue_import(file: "UploadedFile[bytes]", upload: Upload, *, by: User) -> Job:
    if (file.size or 0) > limits.UPLOAD_BYTES:
        raise HeadwaterError(f"An upload may be at most {limits.in_words(limits.UPLOAD_BYTES)}.")
    name = file.name or "upload"
    upload = replace(upload, source=upload.source or source_name_for(name))
    check_source_name(upload.source)
    check_encoding(upload.encoding)
    job = Job(
        kind=Job.Kind.IMPORT,
        title=name,
        lane=f"source {upload.source}",
        arguments=asdict(upload),
        created_by=by,
    )
    try:
        job.file.save(job.id.hex, file, save=False)
        return enqueue(job)
    except (OSError, DatabaseError):
        job.file.storage.delete(job.file.field.generate_filename(job, job.id.hex))
        raise


def run_again(job: Job) -> None:
    """A preview is made anew. A refused import is allowed the one thing it was refused for."""
    consent = {job.result["needs"]: True} if job.result.get("needs") else {}
    if not ((consent or job.is_preview) and job.file and requeue(job, job.arguments | consent)):
        raise HeadwaterError("This import cannot be run again. Upload the file once more.")


def apply_preview(job: Job, *, allow_mass_removal: bool) -> bool:
    """False if the source has changed since: then the preview is made again instead."""
    if not (job.is_preview and job.file):
        raise HeadwaterError("There is no preview to apply. Upload the file once more.")
    preview, source = job.result["preview"], job.arguments["source"]
    is_current = not Revision.objects.filter(
        source__name=source, id__gt=preview["against"]
    ).exists()
    if is_current and preview["mass_removal"] and not allow_mass_removal:
        raise HeadwaterError(f"{preview['mass_removal']} Confirm that to go ahead.")
    applying = {
        "dry_run": False,
        "allow_mass_removal": allow_mass_removal or job.arguments["allow_mass_removal"],
    }
    requeue(job, job.arguments | applying if is_current else job.arguments)
    return is_current


def cancel_import(job: Job, *, by: User) -> None:
    """A preview is discarded."""
    if not job.is_preview:
        cancel(job, str(by))
    elif Job.objects.filter(pk=job.pk, finished_at=job.finished_at).update(
        state=Job.State.FAILED,
        cancelled_by=str(by),
        error=cancellation(str(by)),
        result={},
        file="",
    ):
        job.file.delete(save=False)


@contextmanager
def failure_recorded(intent: CommitOptions) -> Iterator[None]:
    """So that health shows a scheduled command's failure too."""
    try:
        yield
    except (BadInputError, MassRemovalError) as error:
        problems = error.problems if isinstance(error, BadInputError) else []
        if not intent.dry_run:
            Job.objects.create(
                kind=Job.Kind.IMPORT,
                title=intent.summary,
                arguments=asdict(Upload(intent.source, intent.add)),
                state=Job.State.FAILED,
                error=str(error),
                result=ImportResult.refused(problems).as_json(),
                finished_at=timezone.now(),
            )
        raise


def run_import(job: Job, progress: Progress) -> dict[str, Any]:
    upload = Upload(**job.arguments)
    if job.cancelled_by and not Revision.objects.filter(key=job.id).exists():
        raise HeadwaterError(cancellation(job.cancelled_by))
    intent = CommitOptions(
        source=upload.source,
        author=str(job.created_by or "a removed user"),
        add=upload.add,
        dry_run=upload.dry_run,
        allow_mass_removal=upload.allow_mass_removal,
        summary=job.title,
        key=job.id,
    )
    opener = partial(job.file.storage.open, job.file.name or "")
    file = InputFile(job.title, job.file.size, opener, named_by_user=True)
    sql = SqlOptions(upload.dialect, upload.provider, upload.schema)
    options = ReadOptions(upload.format, upload.headers, upload.skip_bad_rows, upload.encoding, sql)

    def keep_results(rows: RowResults) -> None:
        job.row_results.delete(save=False)
        job.row_results.save(f"{job.id.hex}.csv", ContentFile(rows.as_csv()), save=False)
        Job.objects.filter(pk=job.pk).update(row_results=job.row_results.name)

    try:
        return import_files([file], intent, options, progress, keep_results).as_json()
    except BadInputError as error:
        needs = "skip_bad_rows" if error.skippable else None
        result = ImportResult.refused(error.problems).as_json() | {"needs": needs}
        raise JobRefusedError(str(error), result) from None
    except MassRemovalError as error:
        raise JobRefusedError(str(error), {"needs": "allow_mass_removal"}) from None


def row_results_of(job: Job) -> FileResponse:
    if not job.row_results:
        raise NotFoundError("This import has no results for rows, or they are no longer kept.")
    return FileResponse(job.row_results.open("rb"), as_attachment=True, filename="results.csv")
