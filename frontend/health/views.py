from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from frontend.requests import Pager, admins_only, view_of
from lineage.health.checks import run_checks
from lineage.health.coverage import coverage
from lineage.jobs.workers import system_status

_FINDINGS_PER_PAGE = 100
_FINDINGS_IN_OVERVIEW = 4


def health(request: HttpRequest) -> HttpResponse:
    view, kind = view_of(request), request.GET.get("kind")
    results = run_checks(view, [kind] if kind else [])
    pager = Pager.of(request, results[0][1].total, _FINDINGS_PER_PAGE) if kind else None
    rows = pager.rows if pager else slice(_FINDINGS_IN_OVERVIEW)
    context = {
        "found": [
            (check, found.total, found.page(rows)) for check, found in results if found.total
        ],
        "passed": [check for check, found in results if not found.total],
        "pager": pager,
        "coverage": [] if kind else coverage(view),
    }
    return render(request, "frontend/health/page.html", context)


@admins_only
def workers(request: HttpRequest) -> HttpResponse:
    return render(request, "frontend/health/workers.html", {"status": system_status()})
