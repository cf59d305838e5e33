"""The basket: entities that a user gathers in their session, to ask about together."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from catalog import limits
from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from frontend.gap_list import gap_list
from frontend.requests import IdsField, back, checked
from lineage.impact.answer import ImpactQuestion, impact_of

_SESSION_KEY = "basket"


class BasketChangeForm(forms.Form):
    add = IdsField(required=False)
    remove = IdsField(required=False)


def basket(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    held = [entity for entity in request.session.get(_SESSION_KEY, []) if reader.can_name(entity)]
    if request.method == "POST":
        return _change_basket(request, reader, held)
    impact = impact_of(reader, ImpactQuestion(tuple(held)))
    context = {
        "entities": reader.describe(held),
        "without_lineage": impact.without_lineage,
        "gaps": gap_list(impact.gaps, reverse("impact-gaps", query={"entity": held})),
        "impact_url": reverse("impact", query={"entity": held}),
    }
    return render(request, "frontend/impact/basket.html", context)


def _change_basket(request: HttpRequest, reader: CatalogReader, held: list[int]) -> HttpResponse:
    change = checked(BasketChangeForm, request.POST)
    added = [reader.require(entity) for entity in change["add"]]
    wanted = dict.fromkeys([*held, *added])
    if len(wanted) > limits.BASKET_SIZE:
        raise HeadwaterError(
            f"The basket holds {limits.BASKET_SIZE} entities. Add their table instead."
        )
    request.session[_SESSION_KEY] = [entity for entity in wanted if entity not in change["remove"]]
    return back(request, "basket")
