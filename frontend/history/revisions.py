from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from catalog.access.gate import view_for
from catalog.arrays import padded
from catalog.history import undo as undoing
from catalog.history.revisions import may_undo, recent_revisions, revision_in
from catalog.models import Revision
from catalog.snapshot.moments import read_moment
from frontend.requests import (
    Pager,
    checked,
    curators_only,
    editor_of,
    reader,
    view_of,
    with_parameters,
)
from lineage.changes.comparison import Comparison, comparison_of
from lineage.changes.lists import Item, listings
from lineage.changes.renames import likely_renames
from lineage.imports.importing import finish

_REVISIONS_PER_PAGE = 50
_ITEMS_PER_PAGE = 100
_ITEMS_IN_OVERVIEW = 12


class DiffForm(forms.Form):
    before = forms.CharField()
    after = forms.CharField(required=False)
    within = forms.CharField(required=False, strip=False)


def index(request: HttpRequest) -> HttpResponse:
    view = view_of(request)
    revisions = recent_revisions(view)
    if source := request.GET.get("source"):
        revisions = revisions.filter(source__name=source)
    pager = Pager.of(request, revisions.count(), _REVISIONS_PER_PAGE)
    context = {"revisions": revisions[pager.rows], "pager": pager, "latest": view.snapshot.revision}
    return render(request, "frontend/history/revisions.html", context)


def page(request: HttpRequest, number: int) -> HttpResponse:
    user, today = reader(request), view_for(reader(request))
    revision = revision_in(today, number)
    comparison = Comparison(view_for(user, number - 1), view_for(user, number))
    undone_by = Revision.objects.filter(undoes=number).order_by("id").last()
    context = {
        "revision": revision,
        "undone_by": undone_by,
        "may_undo": may_undo(user, today, revision),
    }
    return render(request, "frontend/history/diff.html", context | _difference(request, comparison))


def diff(request: HttpRequest) -> HttpResponse:
    given = checked(DiffForm, request.GET)
    before, after = (
        view_for(reader(request), read_moment(given[side]) if given[side] else None)
        for side in ("before", "after")
    )
    comparison = comparison_of(before, after, given["within"])
    return render(
        request,
        "frontend/history/diff.html",
        _difference(request, comparison) | {"within": given["within"]},
    )


def _difference(request: HttpRequest, comparison: Comparison) -> dict[str, Any]:
    found, hidden = listings(comparison)
    chosen = next((listing for listing in found if listing.key == request.GET.get("list")), None)
    pager = Pager.of(request, chosen.total, _ITEMS_PER_PAGE) if chosen else None
    rows = pager.rows if pager else slice(_ITEMS_IN_OVERVIEW)
    return {
        "before": comparison.before.snapshot.revision,
        "after": comparison.after.snapshot.revision,
        "hidden": hidden,
        "links": comparison.links,
        "pager": pager,
        "renames": [] if chosen else likely_renames(comparison)[:_ITEMS_IN_OVERVIEW],
        "lists": [
            (
                listing,
                _with_cards(comparison, listing.items(rows)),
                with_parameters(request, list=listing.key, page=None),
            )
            for listing in ([chosen] if chosen else found)
            if listing.total
        ],
    }


def _with_cards(comparison: Comparison, items: list[Item]) -> list[tuple[Item, int | None]]:
    """Each link with a card to open the graph on: that of an end which is still there."""
    named = padded(comparison.after.named, comparison.size)
    ends = ([item.other.unit.id, item.entity.unit.id] if item.other else [] for item in items)
    return [
        (item, next((card for card in cards if named[card]), None))
        for item, cards in zip(items, ends, strict=True)
    ]


@curators_only
@require_POST
def undo(request: HttpRequest, number: int) -> HttpResponse:
    view = view_of(request)
    if not may_undo(reader(request), view, revision_in(view, number)):
        raise PermissionDenied("Only admins may undo an import.")
    result = finish(undoing.undo(number, editor_of(request)))
    messages.success(request, f"Undid revision {number}. This is what that changed.")
    return redirect("revision", result.revision)
