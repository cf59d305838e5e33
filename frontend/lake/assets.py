"""The pages of a lake dataset's delivered files."""

from typing import Any, ClassVar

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
from frontend.forms import StyledForm, StyledModelForm, text_area
from frontend.pages import editor_of
from frontend.pagination import paginate
from frontend.requests import checked
from lineage.lake import assets
from lineage.lake.deliveries import Deliveries

_ASSETS_PER_PAGE = 50
_ASSETS_ON_THE_OVERVIEW = 5


def _date_field(**options: Any) -> forms.DateField:
    return forms.DateField(required=False, widget=forms.DateInput({"type": "date"}), **options)


def _amount_field(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=0, max_value=limits.ASSET_SIZE)


class DayForm(forms.Form):
    date = _date_field()


class AssetForm(StyledModelForm):
    byte_size = _amount_field("Size in bytes")
    rows = _amount_field("Rows")
    validation_errors = _amount_field("Rejected rows")

    class Meta:
        model = Asset
        fields = ("status", "byte_size", "rows", "validation_errors", "notes")
        widgets: ClassVar = {"notes": text_area(2)}


class NewAssetForm(StyledForm):
    name = forms.CharField(label="File name", max_length=2_000)
    date = _date_field(help_text="Leave it empty if the name holds the date.")
    byte_size = _amount_field("Size in bytes")


def latest_deliveries(reader: CatalogReader, entity_id: int) -> dict[str, Any]:
    """The context of the newest files on a dataset's overview. Faulty settings make it empty."""
    try:
        found = Deliveries(reader, entity_id)
    except HeadwaterError:
        return {}
    newest = found.assets[:_ASSETS_ON_THE_OVERVIEW]
    return {"deliveries": found.totals, "days": found.by_day(newest)}


def deliveries(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    found = Deliveries(reader, entity_id, checked(DayForm, request.GET)["date"])
    page = paginate(request, found.assets, _ASSETS_PER_PAGE)
    context = entity_header(reader, entity_id, "deliveries") | {
        "deliveries": found.totals,
        "days": found.by_day(page),
        "page": page,
    }
    return render(request, "frontend/lake/deliveries.html", context)


def register(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    form = NewAssetForm.of(request)
    if form.is_valid():
        data = form.cleaned_data
        changes = {} if data["byte_size"] is None else {"byte_size": data["byte_size"]}
        with form.showing_errors("name"):
            asset = assets.register(reader, data["name"], data["date"], changes, editor_of(request))
            messages.success(request, f"Registered {asset.name} for {asset.date}.")
            return redirect("entity-deliveries", asset.dataset.id)
    about = "Its name and date find the dataset that it belongs to."
    return form.page(request, "Register a file", about, button="Register")


def edit(request: HttpRequest, reader: CatalogReader, asset_id: int) -> HttpResponse:
    asset = assets.get_asset(reader, asset_id)
    form = AssetForm.of(request, instance=asset)
    if form.is_valid():
        assets.update(reader, asset_id, form.cleaned_data, editor_of(request))
        return redirect("entity-deliveries", asset.dataset.id)
    delete_url = reverse("asset-delete", args=[asset_id])
    return form.page(request, asset.name, f"For {asset.date}.", delete=delete_url)


@require_POST
def delete(request: HttpRequest, reader: CatalogReader, asset_id: int) -> HttpResponse:
    asset = assets.remove(reader, asset_id, editor_of(request))
    return redirect("entity-deliveries", asset.dataset.id)
