from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.entities.describe import describe
from frontend.impact.forms import impact_in
from frontend.past import url_at
from frontend.requests import Pager, reader, view_of
from lineage.impact.models import SavedReport
from lineage.impact.saved import question_of, save_report
from lineage.jobs.models import Job

_REPORTS_PER_PAGE = 50


@require_POST
def save(request: HttpRequest) -> HttpResponse:
    impact = impact_in(request)
    saved = save_report(impact.view, impact.question, by=reader(request))
    return redirect(url_at(None, reverse("report", args=[saved.id])))


def saved_report(request: HttpRequest, report_id: UUID) -> HttpResponse:
    job = get_object_or_404(Job, report=report_id)
    if job.state != Job.State.DONE:
        return render(request, "frontend/impact/saving.html", {"job": job})
    address = f"{reverse('impact')}?report={report_id}"
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Redirect": address})
    return redirect(address)


def own_reports(request: HttpRequest) -> HttpResponse:
    own = SavedReport.objects.filter(job__created_by=reader(request)).select_related("job")
    pager = Pager.of(request, own.count(), _REPORTS_PER_PAGE)
    reports = list(own.defer("closure").order_by("-job__created_at")[pager.rows])
    questions = [question_of(report) for report in reports]
    firsts = describe(view_of(request), [question.entities[0] for question in questions])
    context = {"reports": list(zip(reports, questions, firsts, strict=True)), "pager": pager}
    return render(request, "frontend/impact/reports.html", context)
