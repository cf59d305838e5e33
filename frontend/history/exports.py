from uuid import UUID

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from catalog.entities.browsing import ordered_children
from catalog.entities.describe import describe
from frontend.forms import StyledForm
from frontend.requests import reader, view_of
from lineage.exports.exporting import Export, exported_file, exports_of, queue_export

_EXPORTS_SHOWN = 10


class ExportForm(StyledForm):
    provider = forms.TypedChoiceField(coerce=int, required=False, empty_value=None, label="What")
    headers = forms.BooleanField(required=False, initial=True, label="Header rows")
    source_code = forms.BooleanField(required=False, initial=True, label="Scripts' source code")


def index(request: HttpRequest) -> HttpResponse:
    view, form = view_of(request), ExportForm.of(request)
    providers = describe(view, ordered_children(view, 0))
    form.offer("provider", [("", "The whole catalog"), *((p.id, p.name) for p in providers)])
    if form.is_valid():
        queue_export(view, Export(**form.cleaned_data), by=reader(request))
        return redirect("exports")
    jobs = list(exports_of(reader(request))[:_EXPORTS_SHOWN])
    context = {"form": form, "jobs": jobs, "is_working": not all(job.is_finished for job in jobs)}
    return render(request, "frontend/history/exports.html", context)


def download(request: HttpRequest, job_id: UUID) -> FileResponse:
    job = get_object_or_404(exports_of(reader(request)), pk=job_id)
    return FileResponse(exported_file(job), as_attachment=True, filename=job.title)
