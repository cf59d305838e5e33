"""The lineage tab, and the data that its graph asks for."""

import numpy as np
from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from catalog.entity import HIDDEN
from catalog.moments import read_moment
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect
from frontend.entities.header import entity_header
from frontend.graph.forms import SidesField, picture_in
from frontend.pages import user_of
from frontend.requests import Pager, checked, number, view_of
from frontend.templatetags.ui import icon_name
from lineage.explorer import graph_json
from lineage.explorer.changes import draw_changes
from lineage.explorer.edges import edges_behind
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.offers import look_of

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


def page(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    context = entity_header(reader, entity_id, "lineage")
    context["hops"] = graph_json.default_hops(reader, entity_id)
    return render(request, "frontend/graph/page.html", context)


def table(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    reader, picture = picture_in(request, entity_id)
    links = picture.all_links()
    pager = Pager.of(request, len(links), _TABLE_ROWS)
    links = links[pager.rows]
    known = reader.describe_by_id(
        np.concatenate([links.origin, links.script * reader.visible[links.script], links.other])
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
        request, "frontend/graph/table.html", entity_header(reader, entity_id, "lineage") | context
    )


def data(request: HttpRequest, reader: CatalogReader, entity_id: int) -> JsonResponse:
    picture, since = picture_in(request, entity_id)[1], request.GET.get("since")
    if since:
        drawn = draw_changes(picture, CatalogReader.for_user(user_of(request), read_moment(since)))
    else:
        drawn = graph_json.draw(picture)
    for node in drawn["nodes"]:
        node["icon"] = icon_name(node["role"], node["type"])
    return JsonResponse(drawn)


def columns(request: HttpRequest, reader: CatalogReader, entity_id: int) -> JsonResponse:
    given = checked(ColumnsForm, request.GET)
    return JsonResponse(
        graph_json.column_page(
            entity_tags_of(view_of(request)), entity_id, given["filter"], given["page"] or 1
        )
    )


def waiting(request: HttpRequest, reader: CatalogReader, entity_id: int) -> JsonResponse:
    """The cards in an "N more" group: on one side of a card, or else inside the focus."""
    reader, picture = picture_in(request, entity_id)
    given = checked(WaitingForm, request.GET)
    if given["side"]:
        reader.require(given["side"][0][0])
    cards = picture.waiting(given["side"][0]) if given["side"] else picture.waiting_seeds()
    cards = reader.with_name_containing(cards, given["filter"])
    pager = Pager.of(request, len(cards), _LIST_SIZE)
    rows = [graph_json.entity_json(entity) for entity in reader.describe(cards[pager.rows])]
    return JsonResponse({"total": len(cards), "page": pager.number, "rows": rows})


def line(request: HttpRequest, reader: CatalogReader) -> JsonResponse:
    reader, given = view_of(request), checked(LineForm, request.GET)
    stored = edges_behind(reader, given["start"], given["end"], given["via"])
    pager = Pager.of(request, len(stored), _LIST_SIZE)
    rows = [
        {
            "id": edge.id,
            "from": edge.start.label,
            "to": edge.end.label,
            "kind": edge.kind,
            "expression": edge.properties.expression,
            "looksLike": look_of(edge.properties),
            "block": f"{reverse('block')}?start={edge.start.id}&entity={edge.end.id}",
            "hide": reverse(
                "edge-hide", query={"start": edge.start.id, "end": edge.end.id, "kind": edge.kind}
            ),
            "process": graph_json.entity_json(edge.process) if edge.process else None,
            "source": edge.source,
            "since": edge.since,
            "sinceTime": edge.since_time,
        }
        for edge in reader.describe_edges(stored[pager.rows])
    ]
    return JsonResponse({"total": len(stored), "page": pager.number, "rows": rows})
