from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.read.reader import CatalogReader
from frontend.requests import Pager, view_of
from lineage.health.checks import run_checks
from lineage.health.coverage import coverage
from lineage.health.status import system_status

_FINDINGS_PER_PAGE = 100
_FINDINGS_IN_OVERVIEW = 4


def health(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, kind = view_of(request), request.GET.get("kind")
    results = run_checks(reader, [kind] if kind else [])
    pager = Pager.of(request, results[0][1].total, _FINDINGS_PER_PAGE) if kind else None
    rows = pager.rows if pager else slice(_FINDINGS_IN_OVERVIEW)
    context = {
        "found": [
            (check, found.total, found.page(rows)) for check, found in results if found.total
        ],
        "passed": [check for check, found in results if not found.total],
        "pager": pager,
        "coverage": [] if kind else coverage(reader),
    }
    return render(request, "frontend/health/page.html", context)


def workers(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    return render(request, "frontend/health/workers.html", {"status": system_status()})
