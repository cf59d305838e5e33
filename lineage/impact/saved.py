"""Reports that keep showing the answer of the day that they were saved."""

import io
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction

from catalog.access.models import User
from catalog.errors import HeadwaterError
from catalog.progress import Progress
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect
from lineage.flows.graphs import graph_of
from lineage.graph.closure import Reached, closure
from lineage.impact.answer import Impact, ImpactQuestion, filtered, starts_of
from lineage.impact.models import SavedReport
from lineage.jobs.models import Job
from lineage.jobs.queue import enqueue


@transaction.atomic
def save_report(reader: CatalogReader, question: ImpactQuestion, *, by: User) -> SavedReport:
    starts_of(reader, question)  # refuses what the reader may not see
    job = enqueue(Job(kind=Job.Kind.REPORT, title="an impact report", created_by=by))
    return SavedReport.objects.create(job=job, question=asdict(question), revision=reader.revision)


def question_of(report: SavedReport) -> ImpactQuestion:
    stored = report.question
    return ImpactQuestion(
        **stored
        | {"entities": tuple(stored["entities"]), "effects": tuple(map(Effect, stored["effects"]))}
    )


def compute_report(job: Job, progress: Progress) -> dict[str, Any]:
    report = SavedReport.objects.get(job=job)
    if job.created_by is None:
        raise HeadwaterError("The user who asked for this report was removed.")
    progress("Following the lineage", 0.2)
    reader, question = CatalogReader.for_user(job.created_by, report.revision), question_of(report)
    reached = closure(
        graph_of(reader.snapshot), starts_of(reader, question), upstream=question.upstream
    )
    packed = io.BytesIO()
    np.savez_compressed(packed, entity=reached.entity, effect=reached.effect, hops=reached.hops)
    SavedReport.objects.filter(pk=report.pk).update(closure=packed.getvalue())
    return {}


def open_report(report: SavedReport, user: User) -> Impact:
    """Through the gate of whoever reads it now, not of whoever saved it."""
    if report.closure is None:
        raise HeadwaterError("This report is not ready.")
    with np.load(io.BytesIO(report.closure)) as columns:
        reached = Reached(**columns)
    return filtered(CatalogReader.for_user(user, report.revision), question_of(report), reached)
