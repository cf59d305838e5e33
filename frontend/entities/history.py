"""What happened to an entity, also once it has vanished or been renamed."""

import re

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from catalog.entities.describe import describe_one
from catalog.entities.naming import current_id
from catalog.errors import MissingEntityError
from frontend.entities.header import entity_header
from frontend.requests import Pager, view_of
from lineage.changes.timeline import Timeline

_EVENTS_PER_PAGE = 20


def history(request: HttpRequest, entity_id: int) -> HttpResponse:
    view = view_of(request)
    timeline = Timeline(view, entity_id)
    pager = Pager.of(request, len(timeline.revisions), _EVENTS_PER_PAGE)
    context = {"events": timeline.events(pager.rows), "pager": pager}
    if view.named[entity_id]:
        context |= entity_header(view, entity_id, "history")
    else:
        context |= {"entity": describe_one(view.with_vanished(), entity_id), "vanished": True}
    return render(request, "frontend/entities/history.html", context)


def in_place_of(request: HttpRequest, missing: int) -> HttpResponse | None:
    """For a link to what is no longer there: its new name's page, or else its history."""
    asked = rf"(?:(?<=/entities/)|(?<=[?&]entity=)){missing}\b"
    if request.method != "GET" or not re.search(asked, request.get_full_path()):
        return None
    try:
        survivor = current_id(view_of(request), missing)
        return HttpResponseRedirect(re.sub(asked, str(survivor), request.get_full_path()))
    except MissingEntityError:
        pass
    try:
        response = history(request, missing)
    except MissingEntityError:
        return None
    response.status_code = 404
    return response
