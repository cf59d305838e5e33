"""The forms that define types and attributes."""

import re
from collections.abc import Iterable
from typing import Any, ClassVar

from django import forms
from django.http import HttpRequest

from catalog.models import AttributeDefinition, EntityType
from catalog.read.reader import CatalogReader
from catalog.read.types import known_types
from catalog.types.tree import TypeTree
from catalog.vocabulary import Role
from catalog.write.custom_attributes import CUSTOM_KINDS
from frontend.forms import StyledForm, Ticks, text_area

_LABEL_HELP = "What people call it, if not by its name."
_EMPTY_ROWS = 3
_MOST_ROWS = 500


class DefinitionForm(StyledForm, forms.ModelForm):  # type: ignore[type-arg]
    """The form of a tag, a type or an attribute. The catalog's functions save it."""

    def validate_unique(self) -> None:
        """Leave this to the catalog, which lets a new definition take over an imported type."""

    def offer_types(
        self, field: str, reader: CatalogReader, tree: TypeTree, chosen: Iterable[EntityType]
    ) -> None:
        """Offer the types that the user knows of by name, with the chosen ones first and ticked."""
        chosen_names = [each.name for each in chosen]
        known_names = [each.name for each in known_types(reader, tree) if each != self.instance]
        self.initial.setdefault(field, chosen_names)
        self.offer(field, [(name, name) for name in dict.fromkeys(chosen_names + known_names)])


class TypeForm(DefinitionForm):
    extends_table_model = forms.BooleanField(
        required=False,
        label="Extend the table model",
        help_text="Makes three types: NAME Database, NAME Table and NAME Column.",
    )
    role = forms.TypedChoiceField(
        choices=[("", "As its supertype, or as its name suggests"), *Role.choices()],
        coerce=lambda number: Role(int(number)),
        required=False,
        empty_value=None,
        help_text="A dataset is a card in the graph. Whatever lies below a process is process too.",
    )
    supertypes = forms.MultipleChoiceField(required=False, widget=Ticks)

    class Meta:
        model = EntityType
        fields = ("name", "extends_table_model", "label", "description")
        widgets: ClassVar = {"description": text_area(2)}
        help_texts: ClassVar = {"label": _LABEL_HELP}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.instance.pk:
            del self.fields["extends_table_model"]
            self.fields["name"].disabled = True
            self.initial.setdefault("role", self.instance.role)


class OptionsField(forms.CharField):
    """An enum's values, with semicolons between. A backslash keeps a semicolon inside a value."""

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list):
            return "; ".join(option.replace(";", "\\;") for option in value)
        return value

    def clean(self, value: Any) -> list[str]:
        parts = re.split(r"(?<!\\);", super().clean(value))
        return [part.strip().replace("\\;", ";") for part in parts if part.strip()]


class CustomAttributeForm(DefinitionForm):
    kind = forms.ChoiceField(choices=[(kind, kind.label) for kind in CUSTOM_KINDS])
    options = OptionsField(
        required=False, label="Its list", help_text="With semicolons between: gold; silver; bronze"
    )
    types = forms.MultipleChoiceField(widget=Ticks, label="For these types, and their subtypes")
    filterable = forms.BooleanField(
        required=False, initial=True, label="Offer it as a facet in search"
    )
    field_order = ("name", "label", "description", "kind", "options", "types", "shown")

    class Meta:
        model = AttributeDefinition
        fields = ("name", "label", "description", "kind", "options", "shown", "filterable")
        widgets: ClassVar = {"description": forms.TextInput}
        labels: ClassVar = {"shown": "Show it on entity pages"}
        help_texts: ClassVar = {"label": _LABEL_HELP}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["name"].disabled = self.instance.pk is not None


class TagAttributeForm(DefinitionForm):
    """One row in the table of a tag's attributes. A row without a name is dropped."""

    options = OptionsField(required=False, label="List, as a; b; c")

    class Meta:
        model = AttributeDefinition
        fields: tuple[str, ...] = ("name", "kind", "options", "required", "label", "description")
        widgets: ClassVar = {"label": forms.HiddenInput, "description": forms.HiddenInput}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["name"].required = False
        for field in self.visible_fields():
            field.field.widget.attrs["aria-label"] = f"Attribute: {field.label}"


class TypeAttributeForm(TagAttributeForm):
    class Meta(TagAttributeForm.Meta):
        fields = (*TagAttributeForm.Meta.fields, "shown", "filterable")
        labels: ClassVar = {"filterable": "Filter"}


def attribute_formset(
    request: HttpRequest, form: type[TagAttributeForm], stored: Iterable[AttributeDefinition]
) -> "forms.BaseFormSet[Any]":
    """A row for each stored attribute, and some empty rows."""
    formset = forms.formset_factory(form, extra=_EMPTY_ROWS, max_num=_MOST_ROWS)
    return formset(request.POST or None, initial=[vars(definition) for definition in stored])


def definitions_in(formset: "forms.BaseFormSet[Any]") -> list[AttributeDefinition]:
    """New, unsaved definitions for the rows of a valid formset."""
    return [AttributeDefinition(**row) for row in formset.cleaned_data if row.get("name")]
