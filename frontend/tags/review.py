"""The review queue."""

import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.words import pluralise
from frontend.pages import editor_of
from frontend.requests import Pager, view_of
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.suggestions import decide, suggestions

_ROWS_PER_PAGE = 100


def queue(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    waiting = suggestions(entity_tags_of(reader))
    pager = Pager.of(request, len(waiting), _ROWS_PER_PAGE)
    shown = waiting[pager.rows]
    rows = list(
        zip(shown, reader.describe([suggestion.entity for suggestion in shown]), strict=True)
    )
    return render(request, "frontend/tags/review.html", {"rows": rows, "pager": pager})


@require_POST
def verdict(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    tagging, accept = entity_tags_of(view_of(request)), "accept" in request.POST
    ticked = [
        re.fullmatch(r"([0-9]{1,9}):([0-9]{1,9})", pair)
        for pair in request.POST.getlist("suggestion")
    ]
    pairs = [(int(found[1]), tagging.tags.get(int(found[2]))) for found in ticked if found]
    if not pairs:
        raise HeadwaterError("Tick at least one suggestion.")
    decide(tagging.reader, pairs, editor_of(request), accept=accept)
    messages.success(
        request, f"{'Accepted' if accept else 'Rejected'} {pluralise(len(pairs), 'suggestion')}."
    )
    return redirect("suggestions-review")
