"""The lineage tab, and the data that its graph asks for."""

import numpy as np
from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from catalog.access.gate import view_for
from catalog.entities.browsing import with_name_containing
from catalog.entities.describe import HIDDEN, describe, describe_by_id
from catalog.snapshot.moments import read_moment
from frontend.entities.header import entity_header
from frontend.graph.forms import SidesField, picture_in
from frontend.requests import Pager, checked, number, reader, view_of
from frontend.templatetags.ui import icon_name
from lineage.explorer import drawing
from lineage.explorer.changes import draw_changes
from lineage.explorer.edges import describe_edges, edges_behind
from lineage.graph.steps import Effect
from lineage.tags.offers import look_of
from lineage.tags.tagging import tagging_of

_LIST_SIZE = 30
_TABLE_ROWS = 100


class ColumnsForm(forms.Form):
    filter = forms.CharField(required=False)
    page = number()


class WaitingForm(forms.Form):
    side = SidesField(required=False)
    filter = forms.CharField(required=False)


class LineForm(forms.Form):
    start = forms.IntegerField()
    end = forms.IntegerField()
    via = number()


def page(request: HttpRequest, entity_id: int) -> HttpResponse:
    view = view_of(request)
    context = entity_header(view, entity_id, "lineage")
    context["hops"] = drawing.default_hops(view, entity_id)
    return render(request, "frontend/graph/page.html", context)


def table(request: HttpRequest, entity_id: int) -> HttpResponse:
    view, picture = picture_in(request, entity_id)
    links = picture.all_links()
    pager = Pager.of(request, len(links), _TABLE_ROWS)
    links = links[pager.rows]
    known = describe_by_id(
        view, np.concatenate([links.origin, links.script * view.visible[links.script], links.other])
    )
    rows = [
        (
            known[start],
            known.get(script, HIDDEN) if script else None,
            known[end],
            Effect(effect).word,
        )
        for start, script, end, effect in zip(
            *(c.tolist() for c in links.columns().values()), strict=True
        )
    ]
    context = {"rows": rows, "pager": pager, "picture": picture}
    return render(
        request, "frontend/graph/table.html", entity_header(view, entity_id, "lineage") | context
    )


def data(request: HttpRequest, entity_id: int) -> JsonResponse:
    picture, since = picture_in(request, entity_id)[1], request.GET.get("since")
    if since:
        drawn = draw_changes(picture, view_for(reader(request), read_moment(since)))
    else:
        drawn = drawing.draw(picture)
    for node in drawn["nodes"]:
        node["icon"] = icon_name(node["role"], node["type"])
    return JsonResponse(drawn)


def columns(request: HttpRequest, entity_id: int) -> JsonResponse:
    given = checked(ColumnsForm, request.GET)
    return JsonResponse(
        drawing.column_page(
            tagging_of(view_of(request)), entity_id, given["filter"], given["page"] or 1
        )
    )


def waiting(request: HttpRequest, entity_id: int) -> JsonResponse:
    """The cards in an "N more" group: on one side of a card, or else inside the focus."""
    view, picture = picture_in(request, entity_id)
    given = checked(WaitingForm, request.GET)
    if given["side"]:
        view.require(given["side"][0][0])
    cards = picture.waiting(given["side"][0]) if given["side"] else picture.waiting_seeds()
    cards = with_name_containing(view, cards, given["filter"])
    pager = Pager.of(request, len(cards), _LIST_SIZE)
    rows = [drawing.entity_json(entity) for entity in describe(view, cards[pager.rows])]
    return JsonResponse({"total": len(cards), "page": pager.number, "rows": rows})


def line(request: HttpRequest) -> JsonResponse:
    view, given = view_of(request), checked(LineForm, request.GET)
    stored = edges_behind(view, given["start"], given["end"], given["via"])
    pager = Pager.of(request, len(stored), _LIST_SIZE)
    rows = [
        {
            "id": edge.id,
            "from": edge.start.label,
            "to": edge.end.label,
            "kind": edge.kind,
            "expression": edge.facts.expression,
            "looksLike": look_of(edge.facts),
            "block": f"{reverse('block')}?start={edge.start.id}&entity={edge.end.id}",
            "hide": reverse(
                "edge-hide", query={"start": edge.start.id, "end": edge.end.id, "kind": edge.kind}
            ),
            "process": drawing.entity_json(edge.process) if edge.process else None,
            "source": edge.source,
            "since": edge.since,
            "sinceTime": edge.since_time,
        }
        for edge in describe_edges(view, stored[pager.rows])
    ]
    return JsonResponse({"total": len(stored), "page": pager.number, "rows": rows})
