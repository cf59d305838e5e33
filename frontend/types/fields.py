"""Form fields for attributes: to give them values, and to define them."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.text import capfirst

from catalog.batch.properties import Properties
from catalog.models import AttributeDefinition
from catalog.types.attributes import Kind
from frontend.forms import StyledForm, text_area

_PREFIX = "attribute:"
_HINTS: dict[str, str] = {
    Kind.INT: "A whole number.",
    Kind.FLOAT: "A number.",
    Kind.DATE: "A date such as 2030-12-31.",
    Kind.ARRAY: "A value to a line, or a JSON list.",
    Kind.JSON: "JSON.",
    Kind.LINK: "An address that starts with https://.",
}


def attribute_fields(
    definitions: Iterable[AttributeDefinition], stored: Properties
) -> dict[str, forms.Field]:
    """Each is text: the catalog checks the values, as it does for the API."""
    fields: dict[str, forms.Field] = {}
    for definition in definitions:
        value = "\n".join(stored.get(definition.name, []))
        options = ["true", "false"] if definition.kind == Kind.BOOLEAN else definition.options
        widget: forms.Widget = forms.TextInput()
        if options:
            widget = forms.Select(choices=[(o, o) for o in dict.fromkeys(["", *options, value])])
        elif definition.kind in (Kind.TEXT, Kind.ARRAY, Kind.JSON) or "\n" in value:
            widget = text_area(2)
        fields[_PREFIX + definition.name] = forms.CharField(
            label=capfirst(definition.title) + " (required)" * definition.required,
            required=False,
            initial=value,
            show_hidden_initial=True,
            widget=widget,
            help_text=definition.description or _HINTS.get(definition.kind, ""),
        )
    return fields


def attribute_names(form: forms.Form) -> dict[str, str]:
    """Each attribute's field."""
    return {
        field.removeprefix(_PREFIX): field for field in form.fields if field.startswith(_PREFIX)
    }


class OptionsField(forms.CharField):
    """Values with semicolons between. A backslash keeps a semicolon inside a value."""

    def prepare_value(self, value: Any) -> Any:
        return (
            "; ".join(option.replace(";", "\\;") for option in value)
            if isinstance(value, list)
            else value
        )

    def clean(self, value: Any) -> list[str]:
        parts = re.split(r"(?<!\\);", super().clean(value))
        return [part.strip().replace("\\;", ";") for part in parts if part.strip()]


class _Row(StyledForm):
    name = forms.CharField(required=False, max_length=100)
    kind = forms.ChoiceField(choices=Kind, initial=Kind.STRING)
    options = OptionsField(required=False, label="List, as a; b; c")
    required = forms.BooleanField(required=False)
    label = forms.CharField(required=False, widget=forms.HiddenInput)
    description = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for field in self.visible_fields():
            field.field.widget.attrs["aria-label"] = f"Attribute: {field.label}"


class _TypeRow(_Row):
    shown = forms.BooleanField(required=False, initial=True)
    filterable = forms.BooleanField(required=False, label="Filter")


def definition_rows(
    request: HttpRequest, stored: Iterable[AttributeDefinition], *, of_type: bool
) -> "forms.BaseFormSet[Any]":
    rows = forms.formset_factory(_TypeRow if of_type else _Row, extra=3, max_num=500)
    return rows(request.POST or None, initial=[vars(definition) for definition in stored])


def definitions_in(rows: "forms.BaseFormSet[Any]") -> list[AttributeDefinition]:
    return [AttributeDefinition(**row) for row in rows.cleaned_data if row.get("name")]
