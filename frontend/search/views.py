from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html_join
from django.views.decorators.http import require_POST

from catalog import limits
from catalog.errors import HeadwaterError, quoted
from catalog.read.reader import CatalogReader
from catalog.read.search.results import SearchResults
from frontend.pages import user_of
from frontend.requests import Pager, checked, view_of
from frontend.search.models import SavedSearch
from lineage.search import search
from lineage.tags.entity_tags import entity_tags_of

_RESULTS_PER_PAGE = 25
_SUGGESTIONS = 8
_MOST_IN_FACET = 50


class SaveForm(forms.Form):
    q = forms.CharField(max_length=limits.QUERY_LENGTH)
    name = forms.CharField(max_length=100)
    shared = forms.BooleanField(required=False)


def search_url(query: object) -> str:
    return f"{reverse('search')}?{urlencode({'q': query})}"


def results(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, typed = view_of(request), request.GET.get("q", "")
    context: dict[str, Any] = {
        "typed": typed,
        "saved": SavedSearch.offered_to(user_of(request), reader),
    }
    tagging = entity_tags_of(reader)
    try:
        found = search(tagging, typed)
    except HeadwaterError as error:
        return render(request, "frontend/search/page.html", context | {"error": error}, status=400)
    pager = Pager.of(request, found.total, _RESULTS_PER_PAGE)
    shown = [entity.id for entity in found.entities[pager.rows]]
    facts, marks = reader.properties(shown), tagging.marks(shown)
    context |= {
        "found": found,
        "rows": [(entity, facts[entity.id], marks[entity.id]) for entity in reader.describe(shown)],
        "pager": pager,
        "facets": [_facet(found, name) for name, facet in found.facets.items() if facet.title],
        "unfiltered": search_url(found.query.text),
    }
    return render(request, "frontend/search/page.html", context)


def _facet(found: SearchResults, name: str) -> dict[str, Any]:
    query, counts = found.query, found.facet_counts(name)
    chosen = bool(query.values(name))
    return {
        "title": found.facets[name].title,
        "chosen": chosen,
        "more": max(0, len(counts) - _MOST_IN_FACET),
        "shares": [
            (
                label,
                count,
                search_url(query.without(name) if chosen else query.narrowed(name, label)),
            )
            for label, count in counts[:_MOST_IN_FACET]
        ],
    }


def suggestions(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    typed = request.GET.get("q", "")
    try:
        found = search(entity_tags_of(view_of(request)), typed)
    except HeadwaterError:  # a filter that is still being typed
        return HttpResponse()
    context = {"typed": typed, "found": found, "entities": found.entities[:_SUGGESTIONS]}
    return render(request, "frontend/search/suggestions.html", context)


@require_POST
def save(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    given = checked(SaveForm, request.POST)
    SavedSearch.objects.update_or_create(
        owner=user_of(request),
        name=given["name"],
        defaults={"query": given["q"], "shared": given["shared"]},
    )
    messages.success(request, f"Saved the search {quoted(given['name'])}.")
    return redirect(search_url(given["q"]))


@require_POST
def forget(request: HttpRequest, reader: CatalogReader, search_id: int) -> HttpResponse:
    user = user_of(request)
    offered = SavedSearch.offered_to(user, view_of(request))
    get_object_or_404(
        offered if user.is_admin else offered.filter(owner=user), pk=search_id
    ).delete()
    return redirect("search")


def names(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    """Paths for a field in which someone types an entity's name, whatever the field is called."""
    typed = next(iter(request.GET.values()), "")[: limits.QUERY_LENGTH]
    found = search(entity_tags_of(view_of(request)), str(typed).replace("/", " ")).entities[:10]
    return HttpResponse(
        format_html_join("", '<option value="{}">{}</option>', ((e.path, typed) for e in found))
    )
