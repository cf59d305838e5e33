"""The review queue."""

import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from catalog.entities.describe import describe
from catalog.errors import HeadwaterError
from catalog.words import counted
from frontend.requests import Pager, curators_only, editor_of, view_of
from lineage.tags.suggestions import decide, suggestions
from lineage.tags.tagging import tagging_of

_ROWS_PER_PAGE = 100


def queue(request: HttpRequest) -> HttpResponse:
    view = view_of(request)
    waiting = suggestions(tagging_of(view))
    pager = Pager.of(request, len(waiting), _ROWS_PER_PAGE)
    shown = waiting[pager.rows]
    rows = list(
        zip(shown, describe(view, [suggestion.entity for suggestion in shown]), strict=True)
    )
    return render(request, "frontend/tags/review.html", {"rows": rows, "pager": pager})


@curators_only
@require_POST
def verdict(request: HttpRequest) -> HttpResponse:
    tagging, accept = tagging_of(view_of(request)), "accept" in request.POST
    ticked = [
        re.fullmatch(r"([0-9]{1,9}):([0-9]{1,9})", pair)
        for pair in request.POST.getlist("suggestion")
    ]
    pairs = [(int(found[1]), tagging.tags.get(int(found[2]))) for found in ticked if found]
    if not pairs:
        raise HeadwaterError("Tick at least one suggestion.")
    decide(tagging.view, pairs, editor_of(request), accept=accept)
    messages.success(
        request, f"{'Accepted' if accept else 'Rejected'} {counted(len(pairs), 'suggestion')}."
    )
    return redirect("suggestions-review")
