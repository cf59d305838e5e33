"""An entity's history, which stays readable once the entity has vanished or been renamed."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from catalog.errors import MissingEntityError
from catalog.read.reader import CatalogReader
from frontend.entities.header import entity_header
from frontend.pagination import paginate

_ENTRIES_PER_PAGE = 20


def history(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    page = paginate(request, reader.history(entity_id), _ENTRIES_PER_PAGE)
    context: dict[str, Any] = {"page": page, "restricted": reader.restricted}
    if reader.can_name(entity_id):
        context |= entity_header(reader, entity_id, "history")
    else:
        context |= {"entity": reader.with_vanished().describe_one(entity_id), "vanished": True}
    return render(request, "frontend/entities/history.html", context)


def missing_entity_page(
    request: HttpRequest, reader: CatalogReader, missing: int
) -> HttpResponse | None:
    """Answer a link to an entity that is gone: with its new name's page, or else its history.

    Returns None if the address does not name it, or if the user may not know of it.
    """
    id_in_address = rf"(?:(?<=/entities/)|(?<=[?&]entity=)){missing}\b"
    address = request.get_full_path()
    if request.method != "GET" or not re.search(id_in_address, address):
        return None
    try:
        survivor = reader.current_id(missing)
        return HttpResponseRedirect(re.sub(id_in_address, str(survivor), address))
    except MissingEntityError:
        pass
    try:
        response = history(request, reader, missing)
    except MissingEntityError:
        return None
    response.status_code = 404
    return response
