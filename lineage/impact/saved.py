"""Reports that keep showing the answer of the day that they were saved."""

import io
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction

from catalog.access.gate import View, view_for
from catalog.access.models import User
from catalog.errors import HeadwaterError
from catalog.progress import Progress
from lineage.graph.closure import Reached, closure
from lineage.graph.steps import Effect
from lineage.graphs import graph_of
from lineage.impact.answer import Impact, Question, filtered, starts_of
from lineage.impact.models import SavedReport
from lineage.jobs.models import Job
from lineage.jobs.queue import enqueue


@transaction.atomic
def save_report(view: View, question: Question, *, by: User) -> SavedReport:
    starts_of(view, question)  # refuses what the reader may not see
    job = enqueue(Job(kind=Job.Kind.REPORT, title="an impact report", created_by=by))
    return SavedReport.objects.create(
        job=job, question=asdict(question), revision=view.snapshot.revision
    )


def question_of(report: SavedReport) -> Question:
    stored = report.question
    return Question(
        **stored
        | {"entities": tuple(stored["entities"]), "effects": tuple(map(Effect, stored["effects"]))}
    )


def compute_report(job: Job, progress: Progress) -> dict[str, Any]:
    report = SavedReport.objects.get(job=job)
    if job.created_by is None:
        raise HeadwaterError("The user who asked for this report was removed.")
    progress("Following the lineage", 0.2)
    view, question = view_for(job.created_by, report.revision), question_of(report)
    reached = closure(
        graph_of(view.snapshot), starts_of(view, question), upstream=question.upstream
    )
    packed = io.BytesIO()
    np.savez_compressed(packed, entity=reached.entity, effect=reached.effect, hops=reached.hops)
    SavedReport.objects.filter(pk=report.pk).update(closure=packed.getvalue())
    return {}


def open_report(report: SavedReport, reader: User) -> Impact:
    """Through the gate of whoever reads it now, not of whoever saved it."""
    if report.closure is None:
        raise HeadwaterError("This report is not ready.")
    with np.load(io.BytesIO(report.closure)) as columns:
        reached = Reached(**columns)
    return filtered(view_for(reader, report.revision), question_of(report), reached)
