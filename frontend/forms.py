"""What the forms that people fill in share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, cast

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.errors import BusyError, ForbiddenError, HeadwaterError


class NameField(forms.CharField):
    """An entity, by path or dotted tail. The page offers matches while someone types."""

    offers_names = True

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)


def text_area(rows: int) -> forms.Textarea:
    return forms.Textarea({"rows": rows})


class StyledForm(forms.Form):
    """Fields get the pages' classes, and a refusal from the catalog shows as the form's error."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.add_fields({})

    def add_fields(self, fields: dict[str, forms.Field]) -> None:
        self.fields |= fields
        for field in self.fields.values():
            kind = getattr(field.widget, "input_type", "")
            style = {"select": "form-select", "checkbox": "form-check-input"}.get(
                kind, "form-control"
            )
            field.widget.attrs.setdefault("class", style)

    @classmethod
    def of(
        cls, request: HttpRequest, initial: dict[str, Any] | None = None, **options: Any
    ) -> Self:
        data = request.POST if request.method == "POST" else None
        return cls(
            data, request.FILES or None, initial=(initial or {}) | request.GET.dict(), **options
        )

    def offer(self, name: str, choices: list[tuple[Any, str]]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices

    @contextmanager
    def showing_refusals(self, field: str | None = None) -> Iterator[None]:
        try:
            yield
        except (BusyError, ForbiddenError):
            raise
        except HeadwaterError as error:
            self.add_error(field, str(error))

    def page(self, request: HttpRequest, title: str, about: str = "", **more: Any) -> HttpResponse:
        """`more` may have a `button`'s text, and the address to post to in order to `delete`."""
        context = {"form": self, "title": title, "about": about, **more}
        return render(request, "frontend/form.html", context)


class Ticks(forms.CheckboxSelectMultiple):
    template_name = "frontend/parts/ticks.html"
