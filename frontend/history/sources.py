from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from catalog.models import Source
from catalog.read.reader import CatalogReader
from catalog.read.sources import sources
from catalog.write.sources import remove_source
from frontend.pages import editor_of
from frontend.requests import Pager, view_of
from lineage.imports.files import finish

_SOURCES_PER_PAGE = 50


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    found = sorted(sources(view_of(request)), key=lambda source: source.kind)  # jobs are many
    pager = Pager.of(request, len(found), _SOURCES_PER_PAGE)
    return render(
        request, "frontend/history/sources.html", {"sources": found[pager.rows], "pager": pager}
    )


def remove(request: HttpRequest, reader: CatalogReader, source_id: int) -> HttpResponse:
    source, asks = get_object_or_404(Source, pk=source_id), request.method != "POST"
    result = finish(remove_source(source.name, editor_of(request), dry_run=asks))
    if asks:
        context = {"source": source, "result": result.as_json()}
        return render(request, "frontend/history/remove_source.html", context)
    if result.revision:
        messages.success(
            request, f"Removed {source}. Undoing revision {result.revision} brings it back."
        )
    return redirect("sources")
