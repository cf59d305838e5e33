"""Saved reports, which keep showing the answer of the day that they were saved."""

import io
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from catalog.access.models import User
from catalog.errors import HeadwaterError
from catalog.progress import Progress
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect
from lineage.graph.closure import Reached
from lineage.impact.answer import (
    Impact,
    ImpactQuestion,
    closure_of,
    impact_from_closure,
    starts_of,
)
from lineage.impact.models import SavedReport
from lineage.jobs.handlers import JobHandler, register_handler
from lineage.jobs.models import Job
from lineage.jobs.queue import enqueue


@transaction.atomic
def save_report(reader: CatalogReader, question: ImpactQuestion, *, by: User) -> SavedReport:
    """Store the question, and queue the job that will store its answer."""
    starts_of(reader, question)  # refuses what the user may not see
    job = enqueue(Job(kind=Job.Kind.REPORT, title="an impact report", created_by=by))
    return SavedReport.objects.create(job=job, question=asdict(question), revision=reader.revision)


def compute_report(job: Job, progress: Progress) -> dict[str, Any]:
    """Run a saved report's job: find the closure of its question, and store it."""
    report = SavedReport.objects.get(job=job)
    if job.created_by is None:
        raise HeadwaterError("The user who asked for this report was removed.")
    progress("Following the lineage", 0.2)
    reader = CatalogReader.for_user(job.created_by, report.revision)
    reached = closure_of(reader, question_of(report))
    packed = io.BytesIO()
    np.savez_compressed(packed, entity=reached.entity, effect=reached.effect, hops=reached.hops)
    SavedReport.objects.filter(pk=report.pk).update(closure=packed.getvalue())
    return {}


def open_report(reader: CatalogReader, report: SavedReport) -> Impact:
    """A report's stored answer, limited by the grants of the user who opens it now."""
    if report.closure is None:
        raise HeadwaterError("This report is not ready.")
    with np.load(io.BytesIO(report.closure)) as columns:
        reached = Reached(**columns)
    return impact_from_closure(reader.at(report.revision), question_of(report), reached)


def reports_of(user: User) -> QuerySet[SavedReport]:
    """The reports that the user saved, newest first."""
    reports = SavedReport.objects.filter(job__created_by=user)
    return reports.select_related("job").defer("closure").order_by("-job__created_at")


def question_of(report: SavedReport) -> ImpactQuestion:
    stored = report.question
    return ImpactQuestion(
        entities=tuple(stored["entities"]),
        upstream=stored["upstream"],
        depth=stored["depth"],
        effects=tuple(map(Effect, stored["effects"])),
        facets=stored["facets"],
    )


register_handler(Job.Kind.REPORT, JobHandler(compute_report))
