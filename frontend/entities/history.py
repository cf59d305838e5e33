"""What happened to an entity, also once it has vanished or been renamed."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from catalog.errors import MissingEntityError
from catalog.read.reader import CatalogReader
from frontend.entities.header import entity_header
from frontend.pagination import paginate
from frontend.requests import view_of

_EVENTS_PER_PAGE = 20


def history(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    page = paginate(request, reader.history(entity_id), _EVENTS_PER_PAGE)
    context: dict[str, Any] = {"page": page}
    if reader.named[entity_id]:
        context |= entity_header(reader, entity_id, "history")
    else:
        context |= {"entity": reader.with_vanished().describe_one(entity_id), "vanished": True}
    return render(request, "frontend/entities/history.html", context)


def in_place_of(request: HttpRequest, missing: int) -> HttpResponse | None:
    """For a link to what is no longer there: its new name's page, or else its history."""
    asked = rf"(?:(?<=/entities/)|(?<=[?&]entity=)){missing}\b"
    if request.method != "GET" or not re.search(asked, request.get_full_path()):
        return None
    try:
        survivor = view_of(request).current_id(missing)
        return HttpResponseRedirect(re.sub(asked, str(survivor), request.get_full_path()))
    except MissingEntityError:
        pass
    try:
        response = history(request, view_of(request), missing)
    except MissingEntityError:
        return None
    response.status_code = 404
    return response
