"""Saving an impact report, waiting for it, and listing one's own."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.read.reader import CatalogReader
from frontend.impact.parameters import requested_impact
from frontend.pages import user_of
from frontend.pagination import paginate
from frontend.past import url_at
from lineage.impact.saved import question_of, reports_of, save_report
from lineage.jobs.models import Job

_REPORTS_PER_PAGE = 50


@require_POST
def save(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    impact, _ = requested_impact(request, reader)
    report = save_report(impact.reader, impact.question, by=user_of(request))
    return redirect(url_at(None, reverse("report", args=[report.id])))


def saved_report(request: HttpRequest, reader: CatalogReader, report_id: UUID) -> HttpResponse:
    """Show the progress of the report's job, and go on to its answer once that is done."""
    job = get_object_or_404(Job, report=report_id)
    if job.state != Job.State.DONE:
        return render(request, "frontend/impact/saving.html", {"job": job})
    address = f"{reverse('impact')}?report={report_id}"
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Redirect": address})
    return redirect(address)


def own_reports(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    page = paginate(request, reports_of(user_of(request)), _REPORTS_PER_PAGE)
    questions = [question_of(report) for report in page]
    first_entities = reader.describe([question.entities[0] for question in questions])
    context = {
        "page": page,
        "reports": list(zip(page, questions, first_entities, strict=True)),
        "restricted": reader.restricted,
    }
    return render(request, "frontend/impact/reports.html", context)
