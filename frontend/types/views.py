"""The tree of types, and custom attributes."""

from collections.abc import Iterator

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.models import AttributeDefinition, EntityType
from catalog.read.reader import CatalogReader
from catalog.read.search.query import SearchQuery
from catalog.read.types import known_type, known_types, type_counts
from catalog.types.tree import TypeTree
from catalog.vocabulary import Role
from catalog.write import types as defining
from catalog.write.custom_attributes import (
    CUSTOM_KINDS,
    custom_attributes,
    define_custom,
    delete_custom,
)
from frontend.forms import StyledForm, Ticks, text_area
from frontend.pages import editor_of
from frontend.requests import view_of
from frontend.search.views import search_url
from frontend.types.fields import OptionsField, definition_rows, definitions_in


class TypeForm(StyledForm):
    name = forms.CharField()
    extends_table_model = forms.BooleanField(
        required=False,
        label="Extend the table model",
        help_text="Makes three types: NAME Database, NAME Table and NAME Column.",
    )
    label = forms.CharField(required=False, help_text="What people call it, if not by its name.")
    description = forms.CharField(required=False, widget=text_area(2))
    role = forms.TypedChoiceField(
        choices=[("", "As its supertype, or as its name suggests"), *Role.choices()],
        coerce=lambda number: Role(int(number)),
        required=False,
        empty_value=None,
        help_text="A dataset is a card in the graph. Whatever lies below a process is process too.",
    )
    supertypes = forms.MultipleChoiceField(required=False, widget=Ticks)


class CustomForm(StyledForm):
    name = forms.CharField(max_length=100)
    label = forms.CharField(required=False, help_text="What people call it, if not by its name.")
    description = forms.CharField(required=False)
    kind = forms.ChoiceField(choices=[(kind, kind.label) for kind in CUSTOM_KINDS])
    options = OptionsField(
        required=False, label="Its list", help_text="With semicolons between: gold; silver; bronze"
    )
    types = forms.MultipleChoiceField(widget=Ticks, label="For these types, and their subtypes")
    shown = forms.BooleanField(required=False, initial=True, label="Show it on entity pages")
    filterable = forms.BooleanField(
        required=False, initial=True, label="Offer it as a facet in search"
    )


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    tree = TypeTree()
    counts = type_counts(view_of(request), tree)

    def branch(type_id: int | None, depth: int) -> Iterator[tuple[EntityType, str, int, int]]:
        """A type with two supertypes shows under the first."""
        for known in tree.by_id.values():
            if known.pk in counts and next(iter(tree.supertypes(known.pk)), None) == type_id:
                total = sum(counts.get(below, 0) for below in tree.descendants([known.pk]))
                yield known, Role(known.role).word, depth, total
                yield from branch(known.pk, depth + 1)

    return render(request, "frontend/types/index.html", {"rows": list(branch(None, 0))})


def page(request: HttpRequest, reader: CatalogReader, type_id: int) -> HttpResponse:
    tree, reader = TypeTree(), view_of(request)
    shown, counts = known_type(reader, tree, type_id), type_counts(reader, tree)
    holder = {
        d.pk: tree.by_id[t]
        for t in reversed(tree.ancestors([type_id]))
        for d in tree.own_attributes.get(t, ())
    }
    context = {
        "type": shown,
        "role": Role(shown.role).word,
        "count": sum(counts.get(below, 0) for below in tree.descendants([type_id])),
        "search": search_url(SearchQuery("", (("type", shown.name),))),
        "relatives": {
            "Supertypes": [tree.by_id[t] for t in tree.supertypes(type_id)],
            "Subtypes": [tree.by_id[t] for t in tree.subtypes(type_id) if t in counts],
            "Made together with": [t for t in defining.family_of(tree, shown) if t != shown],
        },
        "attributes": [(d, holder[d.pk]) for d in tree.attributes_of(type_id)],
    }
    return render(request, "frontend/types/page.html", context)


def edit(request: HttpRequest, reader: CatalogReader, type_id: int | None = None) -> HttpResponse:
    tree = TypeTree()
    stored = None if type_id is None else get_object_or_404(EntityType, pk=type_id)
    above = [tree.by_id[t].name for t in tree.supertypes(type_id or 0)]
    form = TypeForm.of(request, vars(stored) | {"supertypes": above} if stored else {})
    form.offer(
        "supertypes",
        [
            (name, name)
            for name in dict.fromkeys(
                [*above, *(t.name for t in known_types(view_of(request), tree) if t != stored)]
            )
        ],
    )
    rows = definition_rows(
        request, stored.attributes.filter(is_custom=False) if stored else (), of_type=True
    )
    if stored:
        del form.fields["extends_table_model"]
        form.fields["name"].disabled = True
    if form.is_valid() and rows.is_valid():
        given, editor = dict(form.cleaned_data), editor_of(request)
        extends = given.pop("extends_table_model", False)
        draft = defining.TypeDraft(**given, attributes=definitions_in(rows))
        with form.showing_refusals():
            saved = (
                defining.extend_table_model(draft, editor)
                if extends
                else defining.define_type(draft, editor, stored)
            )
            return redirect("type", saved.pk)
    is_deletable = stored and stored.origin == EntityType.Origin.DEFINED
    delete = is_deletable and reverse("type-delete", args=[type_id])
    return form.page(
        request, f"Edit {stored}" if stored else "New type", attributes=rows, delete=delete
    )


@require_POST
def delete(request: HttpRequest, reader: CatalogReader, type_id: int) -> HttpResponse:
    defining.delete_type(get_object_or_404(EntityType, pk=type_id), editor_of(request))
    return redirect("types")


def attributes(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    return render(request, "frontend/types/attributes.html", {"attributes": custom_attributes()})


def edit_attribute(
    request: HttpRequest, reader: CatalogReader, attribute_id: int | None = None
) -> HttpResponse:
    stored = (
        None if attribute_id is None else get_object_or_404(custom_attributes(), pk=attribute_id)
    )
    chosen = [t.name for t in stored.types.all()] if stored else []
    form = CustomForm.of(request, vars(stored) | {"types": chosen} if stored else {})
    form.offer(
        "types",
        [
            (name, name)
            for name in dict.fromkeys(
                [*chosen, *(t.name for t in known_types(view_of(request), TypeTree()))]
            )
        ],
    )
    form.fields["name"].disabled = stored is not None
    if form.is_valid():
        given = dict(form.cleaned_data)
        types = given.pop("types")
        with form.showing_refusals():
            define_custom(AttributeDefinition(pk=attribute_id, **given), types, editor_of(request))
            return redirect("attributes")
    return form.page(
        request,
        f"Edit {stored}" if stored else "New custom attribute",
        delete=stored and reverse("attribute-delete", args=[attribute_id]),
        deleting="Its values stay, as plain properties.",
    )


@require_POST
def delete_attribute(
    request: HttpRequest, reader: CatalogReader, attribute_id: int
) -> HttpResponse:
    delete_custom(get_object_or_404(custom_attributes(), pk=attribute_id), editor_of(request))
    return redirect("attributes")
