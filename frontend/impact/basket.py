"""Entities gathered in the session, to ask about together."""

from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from catalog import limits
from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from frontend.requests import IdsField, back, checked

_BASKET = "basket"


class ChangeForm(forms.Form):
    add = IdsField(required=False)
    remove = IdsField(required=False)


def basket(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    held = [
        e for e in request.session.get(_BASKET, []) if e < len(reader.named) and reader.named[e]
    ]
    if request.method == "POST":
        change = checked(ChangeForm, request.POST)
        wanted = dict.fromkeys([*held, *map(reader.require, change["add"])])
        if len(wanted) > limits.BASKET_SIZE:
            raise HeadwaterError(
                f"The basket holds {limits.BASKET_SIZE} entities. Add their table instead."
            )
        request.session[_BASKET] = [entity for entity in wanted if entity not in change["remove"]]
        return back(request, "basket")
    report = f"{reverse('impact')}?{urlencode({'entity': held}, doseq=True)}"
    return render(
        request,
        "frontend/impact/basket.html",
        {"entities": reader.describe(held), "report": report},
    )
