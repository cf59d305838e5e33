"""How a page shows a long list: a part at a time, chosen by the parameter `page`."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from frontend.requests import checked, number

T = TypeVar("T")


class _PageForm(forms.Form):
    page = number()


def paginate(request: HttpRequest, rows: Sequence[T] | QuerySet[Any, T], size: int) -> Page[T]:
    """The page that the request asks for, or the last. `parts/pagination.html` links the others."""
    paginator = Paginator(rows, size)
    page = paginator.get_page(checked(_PageForm, request.GET)["page"] or 1)
    page.object_list = list(page.object_list)
    # A template gets plain rows and their count. A lazy list would hand it the whole catalog.
    paginator.object_list = ()
    return page
