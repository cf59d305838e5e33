"""Runs, and the namespaces that pipelines use."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from catalog.read.reader import CatalogReader
from frontend.entities.header import entity_header
from frontend.forms import NameField, StyledForm
from frontend.pages import editor_of
from frontend.requests import Pager, view_of
from lineage.runs.aliases import alias, aliases
from lineage.runs.history import Runs, edges_seen

_RUNS_PER_PAGE = 25
_EDGES_SHOWN = 200


def runs(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    found, edges = Runs(reader, entity_id), edges_seen(reader, entity_id)
    pager = Pager.of(request, found.total, _RUNS_PER_PAGE)
    context = {
        "runs": found.page(pager.rows),
        "pager": pager,
        "has_operations": found.have_operations,
        "edges": edges[:_EDGES_SHOWN],
        "edge_count": len(edges),
    }
    return render(
        request, "frontend/runs/list.html", context | entity_header(reader, entity_id, "runs")
    )


class AliasForm(StyledForm):
    namespace = forms.CharField(help_text="As events give it, such as postgres://db:5432.")
    path = NameField(label="Is this place", help_text="Such as /PostgreSQL/prod.")


def list_aliases(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    return render(request, "frontend/runs/aliases.html", {"aliases": aliases(view_of(request))})


def add_alias(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    form = AliasForm.of(request)
    if form.is_valid():
        with form.showing_refusals("path"):
            reader, given = view_of(request), form.cleaned_data
            revision = alias(
                reader, given["namespace"], reader.resolve(given["path"]), editor_of(request)
            )
            messages.success(
                request, f"Saved as revision {revision}." if revision else "It already was so."
            )
            return redirect("aliases")
    about = "What pipelines report under this namespace, before or after now, joins what is there."
    return form.page(request, "Add an alias", about)
