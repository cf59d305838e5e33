"""Making, changing and deleting tags."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from catalog.errors import BusyError, HeadwaterError
from catalog.models import AttributeDefinition, EntityType, Tag
from catalog.tags.changing import delete_tag
from catalog.tags.definitions import TagDraft, TagTree, define_tag
from frontend.requests import curators_only, editor_of, view_of
from lineage.tags.preview import what_deleting_touches
from lineage.tags.tagging import tagging_of

_TEXT, _SELECT = {"class": "form-control"}, {"class": "form-select"}


class TagForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput(_TEXT))
    description = forms.CharField(required=False, widget=forms.Textarea(_TEXT | {"rows": "2"}))
    colour = forms.ChoiceField(
        choices=Tag.Colour, initial=Tag.Colour.BLUE, widget=forms.Select(_SELECT)
    )
    parent = forms.ModelChoiceField(
        Tag.objects.filter(deleted_in=None),
        required=False,
        label="A kind of",
        empty_label="Nothing",
        widget=forms.Select(_SELECT),
    )
    applies_to = forms.ModelMultipleChoiceField(
        EntityType.objects.all(),
        required=False,
        help_text="Choose none to allow every type.",
        widget=forms.SelectMultiple(_SELECT),
    )


class AttributeForm(forms.Form):
    name = forms.CharField(
        required=False,
        max_length=100,
        widget=forms.TextInput(_TEXT | {"aria-label": "Attribute name"}),
    )
    kind = forms.ChoiceField(
        choices=AttributeDefinition.Kind,
        initial="string",
        widget=forms.Select(_SELECT | {"aria-label": "Kind"}),
    )
    options = forms.CharField(
        required=False,
        widget=forms.TextInput(_TEXT | {"aria-label": "Its list, with semicolons between"}),
    )
    required = forms.BooleanField(
        required=False,
        widget=forms.CheckboxInput({"class": "form-check-input", "aria-label": "Required"}),
    )


AttributeForms = forms.formset_factory(AttributeForm, extra=2, max_num=100)


def _initial(tag: Tag | None) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    if tag is None:
        return {}, []
    attributes = [vars(d) | {"options": "; ".join(d.options)} for d in tag.attributes.all()]
    return vars(tag) | {"parent": tag.parent_id, "applies_to": tag.applies_to.all()}, attributes


def _definition(row: dict[str, Any]) -> AttributeDefinition:
    options = [option.strip() for option in row["options"].split(";") if option.strip()]
    return AttributeDefinition(**row | {"options": options})


@curators_only
def edit(request: HttpRequest, tag_id: int | None = None) -> HttpResponse:
    tag = TagTree.load().get(tag_id) if tag_id is not None else None
    initial, initial_attributes = _initial(tag)
    form = TagForm(request.POST or None, initial=initial)
    attributes = AttributeForms(request.POST or None, initial=initial_attributes)
    if form.is_valid() and attributes.is_valid():
        definitions = [_definition(row) for row in attributes.cleaned_data if row.get("name")]
        try:
            saved = define_tag(
                TagDraft(**form.cleaned_data, attributes=definitions), editor_of(request), tag
            )
        except BusyError:
            raise
        except HeadwaterError as error:
            form.add_error(None, str(error))
        else:
            return redirect("tag", saved.pk)
    return render(
        request,
        "frontend/tags/edit.html",
        {"form": form, "attributes": attributes, "tag_id": tag_id},
    )


@curators_only
def delete(request: HttpRequest, tag_id: int) -> HttpResponse:
    tagging = tagging_of(view_of(request))
    tag = tagging.tags.get(tag_id)
    if request.method == "POST":
        revision = delete_tag(tagging.view, tag, editor_of(request))
        messages.success(request, f"Deleted {tag}, in revision {revision}.")
        return redirect("tags")
    return render(
        request,
        "frontend/tags/delete.html",
        {"tag": tag, "uses": what_deleting_touches(tagging, tag)},
    )
