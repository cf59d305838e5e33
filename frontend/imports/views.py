from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from catalog import limits
from catalog.history.revisions import recent_revisions
from frontend.imports.forms import UploadForm
from frontend.requests import Pager, admins_only, page_or_fragment, reader, view_of
from lineage.imports.uploads import queue_import, retry_with_consent
from lineage.jobs.models import Job

_REVISIONS_PER_PAGE = 50
_PROBLEMS_PER_PAGE = 200
_UPLOADS_SHOWN = 20


def history(request: HttpRequest) -> HttpResponse:
    revisions = recent_revisions(view_of(request))
    pager = Pager.of(request, revisions.count(), _REVISIONS_PER_PAGE)
    jobs = Job.objects.filter(kind=Job.Kind.IMPORT).select_related("created_by").defer("result")
    context = {
        "revisions": revisions[pager.rows],
        "pager": pager,
        "uploads": jobs[:_UPLOADS_SHOWN] if reader(request).is_admin else [],
    }
    return render(request, "frontend/imports/history.html", context)


@admins_only
def upload(request: HttpRequest) -> HttpResponse:
    posted = request.method == "POST"
    form = (
        UploadForm(request.POST, request.FILES)
        if posted
        else UploadForm(initial=request.GET.dict())
    )
    if form.is_valid():
        job = queue_import(form.cleaned_data["file"], form.upload(), by=reader(request))
        return redirect("import", job.id)
    context = {"form": form, "most": limits.in_words(limits.UPLOAD_BYTES)}
    return render(request, "frontend/imports/upload.html", context)


@admins_only
def status(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT)
    problems = job.result.get("problems", [])
    pager = Pager.of(request, len(problems), _PROBLEMS_PER_PAGE)
    context = {
        "job": job,
        "problems": problems[pager.rows],
        "pager": pager,
    }
    return page_or_fragment(
        request, "frontend/imports/job.html", "frontend/imports/state.html", context
    )


@admins_only
@require_POST
def retry(request: HttpRequest, job_id: UUID) -> HttpResponse:
    retry_with_consent(get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT))
    return redirect("import", job_id)
