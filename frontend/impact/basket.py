"""The basket: entities that a user gathers in their session, to ask about together."""

from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from catalog import limits
from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from frontend.requests import IdsField, back, checked

_SESSION_KEY = "basket"


class BasketChangeForm(forms.Form):
    add = IdsField(required=False)
    remove = IdsField(required=False)


def basket(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    held = [entity for entity in request.session.get(_SESSION_KEY, []) if reader.can_name(entity)]
    if request.method == "POST":
        return _change_basket(request, reader, held)
    context = {
        "entities": reader.describe(held),
        "impact_url": f"{reverse('impact')}?{urlencode({'entity': held}, doseq=True)}",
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
