from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.entities.browsing import providers
from catalog.history.revisions import recent_revisions
from catalog.tags.definitions import TagTree
from frontend.requests import reader, view_of
from frontend.search.models import SavedSearch
from lineage.demo import demo_examples


def home(request: HttpRequest) -> HttpResponse:
    view = view_of(request)
    found = providers(view)
    context = {
        "providers": found,
        "totals": {
            role: sum(provider.counts[role] for provider in found)
            for role in ("dataset", "field", "process")
        },
        "revisions": recent_revisions(view)[:5],
        "saved": SavedSearch.offered_to(reader(request), view),
        "pii": TagTree.load().find("PII"),
        "examples": demo_examples(view),
    }
    return render(request, "frontend/home.html", context)
