"""The form fields in which people give values to attributes."""

from collections.abc import Iterable

from django import forms
from django.utils.text import capfirst

from catalog.batch.properties import Properties
from catalog.models import AttributeDefinition
from catalog.types.attributes import Kind
from frontend.forms import text_area

_PREFIX = "attribute:"
_HINTS: dict[str, str] = {
    Kind.INT: "A whole number.",
    Kind.FLOAT: "A number.",
    Kind.DATE: "A date such as 2030-12-31.",
    Kind.ARRAY: "A value to a line, or a JSON list.",
    Kind.JSON: "JSON.",
    Kind.LINK: "An address that starts with https://.",
}


def field_name(attribute_name: str) -> str:
    """The name of an attribute's field, which cannot clash with a form's own fields."""
    return _PREFIX + attribute_name


def attribute_names(form: forms.Form) -> dict[str, str]:
    """For each attribute that a form has, the name of its field."""
    return {name.removeprefix(_PREFIX): name for name in form.fields if name.startswith(_PREFIX)}


def attribute_fields(
    definitions: Iterable[AttributeDefinition], stored: Properties
) -> dict[str, forms.Field]:
    """A text field for each attribute. The catalog checks the values, as it does for the API."""
    fields: dict[str, forms.Field] = {}
    for definition in definitions:
        value = "\n".join(stored.get(definition.name, []))
        title = capfirst(definition.title)
        fields[field_name(definition.name)] = forms.CharField(
            label=f"{title} (required)" if definition.required else title,
            required=False,
            initial=value,
            show_hidden_initial=True,
            widget=_widget(definition, value),
            help_text=definition.description or _HINTS.get(definition.kind, ""),
        )
    return fields


def _widget(definition: AttributeDefinition, value: str) -> forms.Widget:
    options = ["true", "false"] if definition.kind == Kind.BOOLEAN else definition.options
    if options:
        # An imported value that is not among the options is offered too, so that it can stay.
        choices = dict.fromkeys(["", *options, value])
        return forms.Select(choices=[(choice, choice) for choice in choices])
    if definition.kind in (Kind.TEXT, Kind.ARRAY, Kind.JSON) or "\n" in value:
        return text_area(2)
    return forms.TextInput()
