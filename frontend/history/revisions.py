from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from catalog.arrays import padded
from catalog.models import Revision
from catalog.moments import read_moment
from catalog.read.reader import CatalogReader
from catalog.read.revisions import may_undo, recent_revisions, revision_in
from catalog.write import undo as undoing
from frontend.pages import editor_of, user_of
from frontend.requests import Pager, checked, with_parameters
from lineage.diff.comparison import Comparison, comparison_of
from lineage.diff.lists import Item, listings
from lineage.diff.renames import likely_renames
from lineage.imports.files import finish

_REVISIONS_PER_PAGE = 50
_ITEMS_PER_PAGE = 100
_ITEMS_IN_OVERVIEW = 12


class DiffForm(forms.Form):
    before = forms.CharField()
    after = forms.CharField(required=False)
    within = forms.CharField(required=False, strip=False)


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    revisions = recent_revisions(reader)
    if source := request.GET.get("source"):
        revisions = revisions.filter(source__name=source)
    pager = Pager.of(request, revisions.count(), _REVISIONS_PER_PAGE)
    context = {"revisions": revisions[pager.rows], "pager": pager, "latest": reader.revision}
    return render(request, "frontend/history/revisions.html", context)


def page(request: HttpRequest, reader: CatalogReader, number: int) -> HttpResponse:
    user, today = user_of(request), CatalogReader.for_user(user_of(request))
    revision = revision_in(today, number)
    comparison = Comparison(
        CatalogReader.for_user(user, number - 1), CatalogReader.for_user(user, number)
    )
    undone_by = Revision.objects.filter(undoes=number).order_by("id").last()
    context = {
        "revision": revision,
        "undone_by": undone_by,
        "may_undo": may_undo(user, today, revision),
    }
    return render(request, "frontend/history/diff.html", context | _difference(request, comparison))


def diff(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    given = checked(DiffForm, request.GET)
    before, after = (
        CatalogReader.for_user(user_of(request), read_moment(given[side]) if given[side] else None)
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
        "before": comparison.before.revision,
        "after": comparison.after.revision,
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
    ends = (
        [item.other.rolls_up_to.id, item.entity.rolls_up_to.id] if item.other else []
        for item in items
    )
    return [
        (item, next((card for card in cards if named[card]), None))
        for item, cards in zip(items, ends, strict=True)
    ]


@require_POST
def undo(request: HttpRequest, reader: CatalogReader, number: int) -> HttpResponse:
    if not may_undo(user_of(request), reader, revision_in(reader, number)):
        raise PermissionDenied("Only admins may undo an import.")
    result = finish(undoing.undo(number, editor_of(request)))
    messages.success(request, f"Undid revision {number}. This is what that changed.")
    return redirect("revision", result.revision)
