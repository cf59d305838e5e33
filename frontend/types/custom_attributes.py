"""The pages that list, define and delete custom attributes."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.read.reader import CatalogReader
from catalog.read.types import TypeNames
from catalog.types.tree import TypeTree
from catalog.write.custom_attributes import (
    custom_attributes,
    define_custom_attribute,
    remove_custom_attribute,
)
from frontend.pages import editor_of
from frontend.types.forms import CustomAttributeForm


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    type_names = TypeNames(reader)
    rows = [(each, type_names.of(each.types.all())) for each in custom_attributes()]
    return render(request, "frontend/types/attributes.html", {"rows": rows})


def edit(
    request: HttpRequest, reader: CatalogReader, attribute_id: int | None = None
) -> HttpResponse:
    stored = None
    if attribute_id is not None:
        stored = get_object_or_404(custom_attributes(), pk=attribute_id)
    form = CustomAttributeForm.of(request, instance=stored)
    form.offer_types("types", reader, TypeTree(), stored.types.all() if stored else ())
    if form.is_valid():
        with form.showing_errors():
            define_custom_attribute(form.instance, form.cleaned_data["types"], editor_of(request))
            return redirect("attributes")
    return form.page(
        request,
        f"Edit {stored}" if stored else "New custom attribute",
        delete=reverse("attribute-delete", args=[attribute_id]) if stored else None,
        deleting="Its values stay, as plain properties.",
    )


@require_POST
def delete(request: HttpRequest, reader: CatalogReader, attribute_id: int) -> HttpResponse:
    remove_custom_attribute(
        get_object_or_404(custom_attributes(), pk=attribute_id), editor_of(request)
    )
    return redirect("attributes")
