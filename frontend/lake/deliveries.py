"""A lake dataset's delivered files."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog import limits
from catalog.access.gate import View
from catalog.errors import HeadwaterError
from catalog.models import Asset
from frontend.entities.header import entity_header
from frontend.forms import StyledForm, text_area
from frontend.requests import Pager, checked, editor_of, owners_too, view_of
from lineage.lake import assets
from lineage.lake.deliveries import Deliveries

_ASSETS_PER_PAGE = 50
_ON_THE_OVERVIEW = 5


def _day(**options: Any) -> forms.DateField:
    return forms.DateField(required=False, widget=forms.DateInput({"type": "date"}), **options)


def _amount(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=0, max_value=limits.ASSET_SIZE)


class DayForm(forms.Form):
    date = _day()


class AssetForm(StyledForm):
    status = forms.TypedChoiceField(choices=Asset.Status, coerce=int, initial=Asset.Status.UPLOADED)
    byte_size = _amount("Size in bytes")
    rows = _amount("Rows")
    validation_errors = _amount("Rejected rows")
    notes = forms.CharField(required=False, widget=text_area(2))


class NewAssetForm(StyledForm):
    name = forms.CharField(label="File name", max_length=2_000)
    date = _day(help_text="Leave it empty if the name holds the date.")
    byte_size = _amount("Size in bytes")


def latest_deliveries(view: View, entity_id: int) -> dict[str, Any]:
    """For the dataset's overview, which must open even if its settings are faulty."""
    try:
        found = Deliveries(view, entity_id)
    except HeadwaterError:
        return {}
    return {"deliveries": found, "days": found.by_day(found.assets()[:_ON_THE_OVERVIEW])}


def deliveries(request: HttpRequest, entity_id: int) -> HttpResponse:
    view, day = view_of(request), checked(DayForm, request.GET)["date"]
    found = Deliveries(view, entity_id)
    pager = Pager.of(request, found.assets(day).count() if day else found.total, _ASSETS_PER_PAGE)
    days = found.by_day(found.assets(day)[pager.rows])
    context = {
        "deliveries": found,
        "days": days or [(drop, []) for drop in found.drops([day] if day else [])],
        "pager": pager,
    }
    header = entity_header(view, entity_id, "deliveries")
    return render(request, "frontend/lake/deliveries.html", context | header)


@owners_too
def register(request: HttpRequest) -> HttpResponse:
    view, form = view_of(request), NewAssetForm.of(request)
    if form.is_valid():
        given = form.cleaned_data
        state = {} if given["byte_size"] is None else {"byte_size": given["byte_size"]}
        with form.showing_refusals("name"):
            asset = assets.register(view, given["name"], given["date"], state, editor_of(request))
            messages.success(request, f"Registered {asset.name} for {asset.date}.")
            return redirect("entity-deliveries", assets.dataset_of(view, asset))
    about = "Its name and date find the dataset that it belongs to."
    return form.page(request, "Register a file", about, button="Register")


@owners_too
def edit(request: HttpRequest, asset_id: int) -> HttpResponse:
    asset = assets.asset_in(view := view_of(request), asset_id)
    form = AssetForm.of(request, vars(asset))
    if form.is_valid():
        assets.update(view, asset_id, form.cleaned_data, editor_of(request))
        return redirect("entity-deliveries", assets.dataset_of(view, asset))
    return form.page(
        request, asset.name, f"For {asset.date}.", delete=reverse("asset-delete", args=[asset_id])
    )


@owners_too
@require_POST
def delete(request: HttpRequest, asset_id: int) -> HttpResponse:
    view = view_of(request)
    dataset = assets.dataset_of(view, assets.asset_in(view, asset_id))
    assets.remove(view, asset_id, editor_of(request))
    return redirect("entity-deliveries", dataset)
