"""Uploaded files, imported by a worker."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from catalog import limits
from catalog.access.models import User
from catalog.errors import BadInputError, HeadwaterError
from catalog.history.commit import Intent, MassRemovalError, check_source_name
from catalog.progress import Progress
from lineage.formats.files import InputFile
from lineage.imports.importing import ImportResult, ReadOptions, import_files, source_name_for
from lineage.jobs.models import Job
from lineage.jobs.queue import JobRefusedError, enqueue, requeue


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


def queue_import(file: "UploadedFile[bytes]", upload: Upload, *, by: User) -> Job:
    if (file.size or 0) > limits.UPLOAD_BYTES:
        raise HeadwaterError(f"An upload may be at most {limits.in_words(limits.UPLOAD_BYTES)}.")
    name = file.name or "upload"
    upload = replace(upload, source=upload.source or source_name_for(name))
    check_source_name(upload.source)
    job = Job(
        kind=Job.Kind.IMPORT,
        title=name,
        lane=f"source {upload.source}",
        arguments=asdict(upload),
        created_by=by,
    )
    job.file.save(job.id.hex, file, save=False)
    return enqueue(job)


def retry_with_consent(job: Job) -> None:
    """Runs a refused import again, allowing the one thing that it was refused for."""
    needed = job.result.get("needs")
    if not (needed and job.file and requeue(job, job.arguments | {needed: True})):
        raise HeadwaterError("This import cannot be run again. Upload the file once more.")


def run_import(job: Job, progress: Progress) -> dict[str, Any]:
    upload = Upload(**job.arguments)
    intent = Intent(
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
    options = ReadOptions(upload.format, upload.headers, upload.skip_bad_rows)
    try:
        return import_files([file], intent, options, progress).as_json()
    except BadInputError as error:
        needs = "skip_bad_rows" if error.skippable else None
        result = ImportResult.refused(error.problems).as_json() | {"needs": needs}
        raise JobRefusedError(str(error), result) from None
    except MassRemovalError as error:
        raise JobRefusedError(str(error), {"needs": "allow_mass_removal"}) from None
