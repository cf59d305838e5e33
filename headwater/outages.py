"""Requests outlast a restart of the database, and say so plainly when the machine is at fault."""

import sys
import time

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from catalog.database.failures import NO_SPACE, is_out_of_space, is_outage
from frontend.past import Handler

_WAIT_SECONDS = 20
_PAUSE_SECONDS = 0.25
_MET_OUTAGE = "headwater.met_outage"


def ride_out_restarts(get_response: Handler) -> Handler:
    """Middleware that waits for PostgreSQL to answer, and repeats a read that an outage cut off."""

    def middleware(request: HttpRequest) -> HttpResponse:
        deadline = time.monotonic()
        if request.path != "/healthz":
            deadline += _WAIT_SECONDS
        while True:
            is_last_try = time.monotonic() >= deadline
            if is_last_try or _is_connected():
                response = get_response(request)
                may_repeat = request.method in ("GET", "HEAD") and not is_last_try
                met_outage = request.META.pop(_MET_OUTAGE, False)
                if not (met_outage and may_repeat):
                    return response
            connection.close()
            time.sleep(_PAUSE_SECONDS)

    return middleware if connection.vendor == "postgresql" else get_response


def _is_connected() -> bool:
    try:
        connection.cursor().close()  # which first replaces a connection that has died
    except DatabaseError:
        return False
    return True


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's handler of uncaught errors. It tells an outage and a full disk from a fault."""
    headers = {}
    if is_outage(sys.exception()):
        request.META[_MET_OUTAGE] = True
        status = 503
        message = "The database does not answer. Try again in a moment."
        headers["Retry-After"] = "2"
    elif is_out_of_space(sys.exception()):
        status = 507
        message = NO_SPACE
    else:
        status = 500
        message = "The fault is Headwater's. The server's log has the details."
    if request.path.startswith(("/api/", "/v3/")):
        return JsonResponse({"detail": message}, status=status, headers=headers)
    page = render_to_string("frontend/error.html", {"title": "Something broke", "message": message})
    return HttpResponse(page, status=status, headers=headers)
