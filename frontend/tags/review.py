"""The review queue, where stewards accept or reject suggested tags."""

import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.words import pluralise
from frontend.pages import editor_of
from frontend.pagination import paginate
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.suggestions import decide, suggestions

_ROWS_PER_PAGE = 100
_TICKED = re.compile(r"(?P<column>[0-9]{1,9}):(?P<tag>[0-9]{1,9})")


def queue(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    context = {
        "page": paginate(request, suggestions(entity_tags_of(reader)), _ROWS_PER_PAGE),
        "is_restricted": reader.restricted,
    }
    return render(request, "frontend/tags/review.html", context)


@require_POST
def verdict(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    tags = TagTree.load()
    pairs = []
    for value in request.POST.getlist("suggestion"):
        if ticked := _TICKED.fullmatch(value):
            pairs.append((int(ticked["column"]), tags.get(int(ticked["tag"]))))
    if not pairs:
        raise HeadwaterError("Tick at least one suggestion.")
    accept = "accept" in request.POST
    decide(reader, pairs, editor_of(request), accept=accept)
    outcome = "Accepted" if accept else "Rejected"
    messages.success(request, f"{outcome} {pluralise(len(pairs), 'suggestion')}.")
    return redirect("suggestions-review")
