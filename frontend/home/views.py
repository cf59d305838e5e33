from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.read.reader import CatalogReader
from catalog.read.revisions import recent_revisions
from catalog.read.tags import TagTree
from frontend.pages import user_of
from frontend.search.models import SavedSearch
from lineage.demo import demo_examples


def home(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    providers = reader.providers()
    context = {
        "providers": providers,
        "totals": {
            role: sum(provider.counts[role] for provider in providers)
            for role in ("dataset", "field", "process")
        },
        "revisions": recent_revisions(reader)[:5],
        "saved": SavedSearch.offered_to(user_of(request), reader),
        "restricted": reader.restricted,
        "pii": TagTree.load().built_in("PII"),
        "examples": demo_examples(reader),
    }
    return render(request, "frontend/home.html", context)
