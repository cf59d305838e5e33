from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.read.reader import CatalogReader
from frontend.impact.forms import impact_in
from frontend.pages import user_of
from frontend.past import url_at
from frontend.requests import Pager, view_of
from lineage.impact.models import SavedReport
from lineage.impact.saved import question_of, save_report
from lineage.jobs.models import Job

_REPORTS_PER_PAGE = 50


@require_POST
def save(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    impact = impact_in(request)
    saved = save_report(impact.reader, impact.question, by=user_of(request))
    return redirect(url_at(None, reverse("report", args=[saved.id])))


def saved_report(request: HttpRequest, reader: CatalogReader, report_id: UUID) -> HttpResponse:
    job = get_object_or_404(Job, report=report_id)
    if job.state != Job.State.DONE:
        return render(request, "frontend/impact/saving.html", {"job": job})
    address = f"{reverse('impact')}?report={report_id}"
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Redirect": address})
    return redirect(address)


def own_reports(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    own = SavedReport.objects.filter(job__created_by=user_of(request)).select_related("job")
    pager = Pager.of(request, own.count(), _REPORTS_PER_PAGE)
    reports = list(own.defer("closure").order_by("-job__created_at")[pager.rows])
    questions = [question_of(report) for report in reports]
    firsts = view_of(request).describe([question.entities[0] for question in questions])
    context = {"reports": list(zip(reports, questions, firsts, strict=True)), "pager": pager}
    return render(request, "frontend/impact/reports.html", context)
