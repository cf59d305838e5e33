"""Paste a migration, and read what it will break."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.read.reader import CatalogReader
from frontend.forms import StyledForm, text_area
from frontend.imports.forms import SqlForm
from frontend.requests import view_of
from lineage.check.summary import as_markdown, headline, notes
from lineage.formats.base import SqlOptions

_BREAKS_SHOWN = 100


class CheckForm(SqlForm, StyledForm):
    sql = forms.CharField(strip=False, widget=text_area(8))


def check(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    from lineage.check.verdicts import check_migration  # sqlglot is slow to import

    form = CheckForm.of(request)
    context: dict[str, Any] = {"form": form, "shown": _BREAKS_SHOWN}
    if form.is_valid():
        given = form.cleaned_data
        with form.showing_refusals("sql"):
            files = [("Your SQL", given.pop("sql").replace("\r\n", "\n"))]
            found = check_migration(view_of(request), files, SqlOptions(**given))
            result = found.as_json()
            context |= {
                "verdict": found.verdict,
                "headline": headline(result),
                "markdown": as_markdown(result),
                "judgements": zip(found.judgements, map(notes, result["changes"]), strict=True),
            }
    return render(request, "frontend/check/page.html", context)
