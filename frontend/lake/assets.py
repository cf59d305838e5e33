"""A lake dataset's delivered files."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog import limits
from catalog.errors import HeadwaterError
from catalog.models import Asset
from catalog.read.reader import CatalogReader
from frontend.entities.header import entity_header
from frontend.forms import StyledForm, text_area
from frontend.pages import editor_of
from frontend.requests import Pager, checked, view_of
from lineage.lake import assets
from lineage.lake.drops import DatasetAssets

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


def latest_deliveries(reader: CatalogReader, entity_id: int) -> dict[str, Any]:
    """For the dataset's overview, which must open even if its settings are faulty."""
    try:
        found = DatasetAssets(reader, entity_id)
    except HeadwaterError:
        return {}
    return {"deliveries": found, "days": found.by_day(found.assets()[:_ON_THE_OVERVIEW])}


def deliveries(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    reader, day = view_of(request), checked(DayForm, request.GET)["date"]
    found = DatasetAssets(reader, entity_id)
    pager = Pager.of(request, found.assets(day).count() if day else found.total, _ASSETS_PER_PAGE)
    days = found.by_day(found.assets(day)[pager.rows])
    context = {
        "deliveries": found,
        "days": days or [(drop, []) for drop in found.drops([day] if day else [])],
        "pager": pager,
    }
    header = entity_header(reader, entity_id, "deliveries")
    return render(request, "frontend/lake/deliveries.html", context | header)


def register(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, form = view_of(request), NewAssetForm.of(request)
    if form.is_valid():
        given = form.cleaned_data
        state = {} if given["byte_size"] is None else {"byte_size": given["byte_size"]}
        with form.showing_refusals("name"):
            asset = assets.register(reader, given["name"], given["date"], state, editor_of(request))
            messages.success(request, f"Registered {asset.name} for {asset.date}.")
            return redirect("entity-deliveries", assets.dataset_of(reader, asset))
    about = "Its name and date find the dataset that it belongs to."
    return form.page(request, "Register a file", about, button="Register")


def edit(request: HttpRequest, reader: CatalogReader, asset_id: int) -> HttpResponse:
    asset = assets.asset_in(reader := view_of(request), asset_id)
    form = AssetForm.of(request, vars(asset))
    if form.is_valid():
        assets.update(reader, asset_id, form.cleaned_data, editor_of(request))
        return redirect("entity-deliveries", assets.dataset_of(reader, asset))
    return form.page(
        request, asset.name, f"For {asset.date}.", delete=reverse("asset-delete", args=[asset_id])
    )


@require_POST
def delete(request: HttpRequest, reader: CatalogReader, asset_id: int) -> HttpResponse:
    dataset = assets.dataset_of(reader, assets.asset_in(reader, asset_id))
    assets.remove(reader, asset_id, editor_of(request))
    return redirect("entity-deliveries", dataset)
