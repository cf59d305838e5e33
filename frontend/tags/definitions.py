"""Making, changing and deleting tags."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from catalog.models import Tag
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.read.types import known_types
from catalog.types.tree import TypeTree
from catalog.write.tag_definitions import TagDraft, define_tag
from catalog.write.tags import delete_tag
from frontend.forms import StyledForm, Ticks, text_area
from frontend.pages import editor_of
from frontend.requests import view_of
from frontend.types.fields import definition_rows, definitions_in
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.preview import what_deleting_touches


class TagForm(StyledForm):
    name = forms.CharField(max_length=100)
    description = forms.CharField(required=False, widget=text_area(2))
    colour = forms.ChoiceField(choices=Tag.Colour, initial=Tag.Colour.BLUE)
    parent = forms.ModelChoiceField(
        Tag.objects.filter(deleted_in=None),
        required=False,
        label="A kind of",
        empty_label="Nothing",
    )
    applies_to = forms.MultipleChoiceField(
        required=False, widget=Ticks, help_text="Tick none to allow every type."
    )


def edit(request: HttpRequest, reader: CatalogReader, tag_id: int | None = None) -> HttpResponse:
    tag, types = TagTree.load().get(tag_id) if tag_id is not None else None, TypeTree()
    chosen = list(tag.applies_to.all()) if tag else []
    initial = (
        vars(tag) | {"parent": tag.parent_id, "applies_to": [t.name for t in chosen]} if tag else {}
    )
    form, rows = (
        TagForm.of(request, initial),
        definition_rows(request, tag.attributes.all() if tag else (), of_type=False),
    )
    form.offer(
        "applies_to",
        [(t.name, t.name) for t in dict.fromkeys([*chosen, *known_types(view_of(request), types)])],
    )
    if form.is_valid() and rows.is_valid():
        given: dict[str, Any] = form.cleaned_data | {
            "applies_to": list(map(types.named, form.cleaned_data["applies_to"]))
        }
        with form.showing_refusals():
            saved = define_tag(
                TagDraft(**given, attributes=definitions_in(rows)), editor_of(request), tag
            )
            return redirect("tag", saved.pk)
    return form.page(request, f"Edit {tag}" if tag else "New tag", attributes=rows)


def delete(request: HttpRequest, reader: CatalogReader, tag_id: int) -> HttpResponse:
    tagging = entity_tags_of(view_of(request))
    tag = tagging.tags.get(tag_id)
    if request.method == "POST":
        revision = delete_tag(tagging.reader, tag, editor_of(request))
        messages.success(request, f"Deleted {tag}, in revision {revision}.")
        return redirect("tags")
    return render(
        request,
        "frontend/tags/delete.html",
        {"tag": tag, "uses": what_deleting_touches(tagging, tag)},
    )
