from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from catalog.read.reader import CatalogReader
from frontend.forms import NameField, StyledForm, text_area
from frontend.pages import editor_of
from frontend.requests import (
    Pager,
    back,
    checked,
    page_or_fragment,
    view_of,
)
from lineage import glossary
from lineage.tags.entity_tags import entity_tags_of

_TERMS_PER_PAGE = 50
_TIES_SHOWN = 4


class TermForm(StyledForm):
    name = forms.CharField()
    definition = forms.CharField(required=False, widget=text_area(4), help_text="Markdown works.")
    within = NameField(
        required=False,
        label="Put it in",
        help_text="A glossary or a broader term. By default, Glossary.",
    )


class TieForm(forms.Form):
    entity = forms.IntegerField()


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    terms = glossary.all_terms(reader, request.GET.get("filter", ""))
    pager = Pager.of(request, len(terms), _TERMS_PER_PAGE)
    marks = entity_tags_of(reader).marks(terms[pager.rows])
    rows = [
        (term, marks[term.entity.id])
        for term in glossary.describe_terms(reader, terms[pager.rows], _TIES_SHOWN)
    ]
    context = {"rows": rows, "pager": pager, "shown": _TIES_SHOWN}
    return page_or_fragment(
        request, "frontend/glossary/index.html", "frontend/glossary/terms.html", context
    )


def add(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, form = view_of(request), TermForm.of(request)
    if form.is_valid():
        given = form.cleaned_data
        with form.showing_refusals():
            parent = reader.resolve(given["within"]) if given["within"].strip() else None
            _, made = glossary.add_term(
                reader, given["name"], given["definition"], editor_of(request), parent
            )
            return redirect("entity", made)
    return form.page(request, "New term", button="Add")


@require_POST
def untie(request: HttpRequest, reader: CatalogReader, term_id: int) -> HttpResponse:
    glossary.untie(
        view_of(request), term_id, checked(TieForm, request.POST)["entity"], editor_of(request)
    )
    return back(request, "glossary")
