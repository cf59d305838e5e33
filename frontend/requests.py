"""What most views need from a request."""

from dataclasses import dataclass
from typing import Any, cast

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import redirect, render
from django.utils.cache import patch_vary_headers
from django.utils.http import url_has_allowed_host_and_scheme

from catalog.access.models import User
from catalog.errors import HeadwaterError
from catalog.limits import LARGEST_NUMBER
from catalog.read.reader import CatalogReader
from frontend.past import moment_of


def view_of(request: HttpRequest) -> CatalogReader:
    return CatalogReader.for_user(cast(User, request.user), moment_of(request))


def checked(form_class: type[forms.BaseForm], data: QueryDict) -> dict[str, Any]:
    """Validate a request's parameters with a form, or raise an error that names the bad ones."""
    form = form_class(data)
    if not form.is_valid():
        causes = (f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
        raise HeadwaterError(f"The request has a bad parameter. {' '.join(causes)}")
    return form.cleaned_data


def number(*, least: int = 1) -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=least, max_value=LARGEST_NUMBER)


class IdsField(forms.Field):
    """Entity ids from a parameter that may repeat, each once and in order."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> tuple[int, ...]:
        return tuple(dict.fromkeys(filter(None, map(number().clean, value or ()))))


def with_parameters(request: HttpRequest, **changes: str | None) -> str:
    """The address of this page with some parameters changed. None removes one."""
    parameters = request.GET.copy()
    for name, value in changes.items():
        parameters.setlist(name, [] if value is None else [value])
    return f"{request.path}?{parameters.urlencode()}"


def back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """Redirect to the page that a form was on, or to the URL named `otherwise`."""
    came_from = request.POST.get("next") or request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(came_from, request.get_host())
    return HttpResponseRedirect(came_from) if is_ours else redirect(otherwise)


def page_or_fragment(
    request: HttpRequest, page: str, fragment: str, context: dict[str, Any]
) -> HttpResponse:
    """Render a page, or for htmx only the fragment of it that changes."""
    wants_part = "HX-Request" in request.headers
    response = render(request, fragment if wants_part else page, context)
    patch_vary_headers(response, ["HX-Request"])
    return response


class _PageForm(forms.Form):
    page = number()


@dataclass(frozen=True)
class Pager:
    total: int
    size: int
    number: int

    @classmethod
    def of(cls, request: HttpRequest, total: int, size: int) -> "Pager":
        last = max(1, -(-total // size))
        return cls(total, size, min(checked(_PageForm, request.GET)["page"] or 1, last))

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def stop(self) -> int:
        return min(self.start + self.size, self.total)

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)
