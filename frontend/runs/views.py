"""The pages of runs, and of the aliases of the namespaces that pipelines use."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from catalog.read.reader import CatalogReader
from frontend.entities.header import entity_header
from frontend.forms import NameField, StyledForm
from frontend.pages import editor_of
from frontend.pagination import paginate
from lineage.runs.aliases import add_alias, list_aliases
from lineage.runs.history import edges_of_job, runs_of

_RUNS_PER_PAGE = 25
_EDGES_SHOWN = 200


class AliasForm(StyledForm):
    namespace = forms.CharField(help_text="As events give it, such as postgres://db:5432.")
    path = NameField(label="Means this entity", help_text="Such as /PostgreSQL/prod.")


def runs(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    history = runs_of(reader, entity_id)
    edges = edges_of_job(reader, entity_id)
    context = entity_header(reader, entity_id, "runs") | {
        "page": paginate(request, history.rows, _RUNS_PER_PAGE),
        "hidden_runs": history.hidden,
        "has_operations": history.has_operations,
        "edges": edges.rows[:_EDGES_SHOWN],
        "edge_count": edges.total,
        "hidden_edges": edges.hidden,
    }
    return render(request, "frontend/runs/list.html", context)


def alias_list(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    aliases = list_aliases(reader)
    context = {"aliases": aliases.rows, "hidden": aliases.hidden}
    return render(request, "frontend/runs/aliases.html", context)


def new_alias(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    form = AliasForm.of(request)
    if form.is_valid():
        with form.showing_errors("path"):
            target = reader.resolve(form.cleaned_data["path"])
            revision = add_alias(reader, form.cleaned_data["namespace"], target, editor_of(request))
            message = f"Saved as revision {revision}." if revision else "It already was so."
            messages.success(request, message)
            return redirect("aliases")
    about = "What pipelines send under this namespace, before or after now, joins that entity."
    return form.page(request, "Add an alias", about)
