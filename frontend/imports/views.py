from typing import cast
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from catalog import limits
from catalog.errors import NotFoundError
from catalog.models import Revision
from catalog.read.reader import CatalogReader
from frontend.imports.forms import UploadForm
from frontend.pages import user_of
from frontend.requests import Pager, page_or_fragment
from lineage.formats.lists.layouts import LAYOUTS
from lineage.imports.uploads import (
    apply_preview,
    cancel_import,
    queue_import,
    row_results_of,
    run_again,
)
from lineage.jobs.models import Job
from lineage.spreadsheets import XLSX, csv_text, workbook

_PROBLEMS_PER_PAGE = 200
_UPLOADS_PER_PAGE = 50


def _job(job_id: UUID) -> Job:
    return get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT)


def history(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    jobs = Job.objects.filter(kind=Job.Kind.IMPORT).select_related("created_by").defer("result")
    pager = Pager.of(request, jobs.count(), _UPLOADS_PER_PAGE)
    context = {"uploads": jobs[pager.rows], "pager": pager}
    return render(request, "frontend/imports/history.html", context)


def upload(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    posted = request.method == "POST"
    form = (
        UploadForm(request.POST, request.FILES)
        if posted
        else UploadForm(initial=request.GET.dict())
    )
    if form.is_valid():
        job = queue_import(form.cleaned_data["file"], form.upload(), by=user_of(request))
        return redirect("import", job.id)
    context = {
        "form": form,
        "layouts": LAYOUTS.values(),
        "most": limits.in_words(limits.UPLOAD_BYTES),
    }
    return render(request, "frontend/imports/upload.html", context)


def status(request: HttpRequest, reader: CatalogReader, job_id: UUID) -> HttpResponse:
    job = _job(job_id)
    problems = job.result.get("problems", [])
    pager = Pager.of(request, len(problems), _PROBLEMS_PER_PAGE)
    context = {
        "job": job,
        "latest": Revision.next_id() - 1,
        "problems": problems[pager.rows],
        "pager": pager,
    }
    return page_or_fragment(
        request, "frontend/imports/job.html", "frontend/imports/state.html", context
    )


@require_POST
def retry(request: HttpRequest, reader: CatalogReader, job_id: UUID) -> HttpResponse:
    run_again(_job(job_id))
    return redirect("import", job_id)


@require_POST
def apply(request: HttpRequest, reader: CatalogReader, job_id: UUID) -> HttpResponse:
    if not apply_preview(_job(job_id), allow_mass_removal="confirmed" in request.POST):
        messages.warning(request, "The source has changed meanwhile. Here is a new preview.")
    return redirect("import", job_id)


@require_POST
def cancel(request: HttpRequest, reader: CatalogReader, job_id: UUID) -> HttpResponse:
    cancel_import(_job(job_id), by=user_of(request))
    return redirect("import", job_id)


def results(request: HttpRequest, reader: CatalogReader, job_id: UUID) -> HttpResponse:
    return cast(HttpResponse, row_results_of(_job(job_id)))


def template(
    request: HttpRequest, reader: CatalogReader, name: str, extension: str
) -> HttpResponse:
    if name not in LAYOUTS or extension not in ("csv", "xlsx"):
        raise NotFoundError("There is no such template.")
    rows = [LAYOUTS[name].columns, LAYOUTS[name].example]
    is_csv = extension == "csv"
    content = "".join(csv_text([rows])).encode() if is_csv else workbook({name: rows})
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{extension}"'}
    return HttpResponse(content, "text/csv" if is_csv else XLSX, headers=disposition)
