"""The pages that list, edit and delete storage units."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.models import StorageUnit
from catalog.read.reader import CatalogReader
from catalog.read.storage_units import list_storage_units
from catalog.write.storage_units import delete_storage_unit, save_storage_unit
from frontend.forms import StyledModelForm, Ticks, text_area
from frontend.pages import editor_of


class StorageUnitForm(StyledModelForm):
    providers = forms.TypedMultipleChoiceField(
        coerce=int, required=False, widget=Ticks, label="Move these providers into it"
    )

    class Meta:
        model = StorageUnit
        fields = ("name", "description")
        widgets = {"description": text_area(2)}


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    return render(request, "frontend/access/units.html", {"units": list_storage_units(reader)})


def edit(request: HttpRequest, reader: CatalogReader, unit_id: int | None = None) -> HttpResponse:
    unit = StorageUnit() if unit_id is None else get_object_or_404(StorageUnit, pk=unit_id)
    title = f"Edit {unit}" if unit.pk else "New storage unit"
    form = StorageUnitForm.of(request, instance=unit)
    elsewhere = [
        (provider.id, f"{provider.name} (in {other.name})")
        for other in list_storage_units(reader)
        if other.id != unit.pk
        for provider in other.providers
    ]
    form.offer("providers", elsewhere)
    if form.is_valid():
        with form.showing_errors():
            providers = reader.describe(form.cleaned_data["providers"])
            save_storage_unit(unit, providers, editor_of(request))
            return redirect("units")
    about = "A grant on a storage unit reaches every provider in it."
    delete_url = unit_id and reverse("unit-delete", args=[unit_id])
    return form.page(request, title, about, delete=delete_url)


@require_POST
def delete(request: HttpRequest, reader: CatalogReader, unit_id: int) -> HttpResponse:
    delete_storage_unit(reader, get_object_or_404(StorageUnit, pk=unit_id), editor_of(request))
    return redirect("units")
