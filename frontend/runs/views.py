"""The pages of runs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.read.reader import CatalogReader
from frontend.entities.header import entity_header
from frontend.pagination import paginate
from lineage.runs.history import edges_of_job, runs_of

_RUNS_PER_PAGE = 25
_EDGES_SHOWN = 200


def runs(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    history = runs_of(reader, entity_id)
    edges = edges_of_job(reader, entity_id)
    page = paginate(request, history.rows, _RUNS_PER_PAGE)
    context = entity_header(reader, entity_id, "runs") | {
        "page": page,
        "has_figures": any(run.figures.rows or run.figures.hidden for run in page),
        "hidden_runs": history.hidden,
        "has_operations": history.has_operations,
        "edges": edges.rows[:_EDGES_SHOWN],
        "edge_count": edges.total,
        "hidden_edges": edges.hidden,
    }
    return render(request, "frontend/runs/list.html", context)
