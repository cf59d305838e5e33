"""The pages that make, change and delete tags."""

from typing import ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from catalog.models import Tag
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.types.tree import TypeTree
from catalog.write.tag_definitions import TagDraft, check_may_change_tags, define_tag, delete_tag
from frontend.forms import Ticks, text_area
from frontend.pages import editor_of
from frontend.types.forms import (
    DefinitionForm,
    TagAttributeForm,
    attribute_formset,
    definitions_in,
)
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.preview import deletion_warning


class TagForm(DefinitionForm):
    parent = forms.ModelChoiceField(
        Tag.objects.filter(deleted_in=None),
        required=False,
        label="A kind of",
        empty_label="Nothing",
    )
    applies_to = forms.MultipleChoiceField(
        required=False, widget=Ticks, help_text="Tick none to allow every type."
    )

    class Meta:
        model = Tag
        fields = ("name", "description", "colour", "parent")
        widgets: ClassVar = {"description": text_area(2)}


def edit(request: HttpRequest, reader: CatalogReader, tag_id: int | None = None) -> HttpResponse:
    stored = None
    if tag_id is not None:
        check_may_change_tags(reader)
        stored = TagTree.load().get(tag_id)
    title = f"Edit {stored}" if stored else "New tag"
    types = TypeTree()
    form = TagForm.of(request, instance=stored)
    form.offer_types("applies_to", reader, types, stored.applies_to.all() if stored else ())
    formset = attribute_formset(
        request, TagAttributeForm, stored.attributes.all() if stored else ()
    )

    if form.is_valid() and formset.is_valid():
        given = form.cleaned_data
        with form.showing_errors():
            draft = TagDraft(
                name=given["name"],
                colour=given["colour"],
                description=given["description"],
                parent=given["parent"],
                applies_to=[types.named(name) for name in given["applies_to"]],
                attributes=definitions_in(formset),
            )
            tag = define_tag(draft, editor_of(request), stored)
            return redirect("tag", tag.pk)
    return form.page(request, title, attributes=formset)


def delete(request: HttpRequest, reader: CatalogReader, tag_id: int) -> HttpResponse:
    entity_tags = entity_tags_of(reader)
    tag = entity_tags.tags.get(tag_id)
    if request.method == "POST":
        revision = delete_tag(reader, tag, editor_of(request))
        messages.success(request, f"Deleted {tag}, in revision {revision}.")
        return redirect("tags")
    context = {"tag": tag, "warning": deletion_warning(entity_tags, tag)}
    return render(request, "frontend/tags/delete.html", context)
