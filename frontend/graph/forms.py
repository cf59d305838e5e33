import re
from typing import Any

from django import forms
from django.http import HttpRequest

from catalog.read.reader import CatalogReader
from frontend.requests import IdsField, checked, number, view_of
from lineage.explorer.graph_json import default_hops
from lineage.explorer.picture import Choices, Picture


class SidesField(forms.Field):
    """Such as 12u, the upstream side of card 12."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> tuple[tuple[int, bool], ...]:
        if not all(re.fullmatch(r"[0-9]{1,9}[ud]", side) for side in value or ()):
            raise forms.ValidationError("Enter a card's id followed by u or d.")
        return tuple((int(side[:-1]), side[-1] == "u") for side in value or ())


class PictureForm(forms.Form):
    hops = forms.RegexField(r"^(all|[0-9]{1,4})$", required=False)
    trace = number()
    open = SidesField(required=False)
    show = IdsField(required=False)
    indirect = forms.RegexField(r"^[01]$", required=False)
    layer = forms.ChoiceField(choices=[(w, w) for w in ("physical", "business")], required=False)


def picture_in(request: HttpRequest, focus: int) -> tuple[CatalogReader, Picture]:
    reader, given = view_of(request), checked(PictureForm, request.GET)
    choices = Choices(
        focus=focus,
        hops=None if given["hops"] == "all" else int(given["hops"] or default_hops(reader, focus)),
        trace=given["trace"],
        opened=given["open"],
        wanted=frozenset(given["show"]),
        indirect=given["indirect"] == "1" if given["indirect"] else None,
        business=given["layer"] == "business" if given["layer"] else None,
    )
    return reader, Picture(reader, choices)
