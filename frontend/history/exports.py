"""The page on which a user asks for exports, and downloads them."""

from uuid import UUID

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from catalog.read.reader import CatalogReader
from frontend.forms import StyledForm
from frontend.pages import user_of
from lineage.exports.bundles import ExportOptions
from lineage.exports.jobs import exports_of, open_export, queue_export

_EXPORTS_SHOWN = 10


class ExportForm(StyledForm):
    provider = forms.TypedChoiceField(coerce=int, required=False, empty_value=None, label="What")
    headers = forms.BooleanField(required=False, initial=True, label="Header rows")
    source_code = forms.BooleanField(required=False, initial=True, label="Scripts' source code")


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    form = ExportForm.of(request)
    providers = reader.describe(reader.ordered_children(0))
    choices = [(provider.id, provider.name) for provider in providers]
    form.offer("provider", [("", "The whole catalog"), *choices])
    if form.is_valid():
        queue_export(reader, ExportOptions(**form.cleaned_data))
        return redirect("exports")

    jobs = list(exports_of(user_of(request))[:_EXPORTS_SHOWN])
    context = {
        "form": form,
        "jobs": jobs,
        "is_working": not all(job.is_finished for job in jobs),
        "is_restricted": reader.restricted,
    }
    return render(request, "frontend/history/exports.html", context)


def download(request: HttpRequest, reader: CatalogReader, job_id: UUID) -> FileResponse:
    job = get_object_or_404(exports_of(user_of(request)), pk=job_id)
    return FileResponse(open_export(job), as_attachment=True, filename=job.title)
