"""The pages that show, define and delete entity types."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.models import EntityType
from catalog.read.reader import CatalogReader
from catalog.read.search.query import SearchQuery
from catalog.read.types import (
    attributes_with_holders,
    describe_type,
    describe_types,
    in_tree_order,
)
from catalog.types.tree import TypeTree, family_of
from catalog.write.types import TypeDraft, define_type, delete_type, extend_table_model
from frontend.pages import editor_of
from frontend.search.views import search_url
from frontend.types.forms import TypeAttributeForm, TypeForm, attribute_formset, definitions_in


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    context = {
        "rows": list(in_tree_order(describe_types(reader, TypeTree()))),
        "is_restricted": reader.restricted,
    }
    return render(request, "frontend/types/index.html", context)


def detail(request: HttpRequest, reader: CatalogReader, type_id: int) -> HttpResponse:
    tree = TypeTree()
    described = describe_type(reader, tree, type_id)
    family = family_of(tree, tree.by_id[type_id])
    context = {
        "type": described,
        "search": search_url(SearchQuery("", (("type", described.name),))),
        "relatives": {
            "Supertypes": described.supertypes,
            "Subtypes": described.subtypes,
            "Made together with": [member for member in family if member.pk != type_id],
        },
        "attributes": attributes_with_holders(tree, type_id),
        "is_restricted": reader.restricted,
    }
    return render(request, "frontend/types/page.html", context)


def edit(request: HttpRequest, reader: CatalogReader, type_id: int | None = None) -> HttpResponse:
    stored = None if type_id is None else get_object_or_404(EntityType, pk=type_id)
    tree = TypeTree()
    supertypes = [tree.by_id[each] for each in tree.supertypes(stored.pk)] if stored else []
    attributes = list(stored.attributes.filter(is_custom=False)) if stored else []
    is_deletable = stored is not None and stored.origin == EntityType.Origin.DEFINED
    form = TypeForm.of(request, instance=stored)
    form.offer_types("supertypes", reader, tree, supertypes)
    formset = attribute_formset(request, TypeAttributeForm, attributes)

    if form.is_valid() and formset.is_valid():
        given = form.cleaned_data
        draft = TypeDraft(
            name=given["name"],
            role=given["role"],
            supertypes=given["supertypes"],
            attributes=definitions_in(formset),
            label=given["label"],
            description=given["description"],
        )
        with form.showing_errors():
            if given.get("extends_table_model"):
                saved = extend_table_model(draft, editor_of(request))
            else:
                saved = define_type(draft, editor_of(request), stored)
            return redirect("type", saved.pk)
    return form.page(
        request,
        f"Edit {stored}" if stored else "New type",
        attributes=formset,
        delete=reverse("type-delete", args=[type_id]) if is_deletable else None,
    )


@require_POST
def delete(request: HttpRequest, reader: CatalogReader, type_id: int) -> HttpResponse:
    delete_type(get_object_or_404(EntityType, pk=type_id), editor_of(request))
    return redirect("types")
