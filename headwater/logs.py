"""Logs each request, when logs are JSON."""

import logging
import time

from django.http import HttpRequest, HttpResponse

from frontend.past import Handler

log = logging.getLogger(__name__)


def log_requests(get_response: Handler) -> Handler:
    """Middleware that logs the route, not the URL, which may hold a sign-in code or a name."""

    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        fields = {
            "method": request.method,
            "route": "/" + request.resolver_match.route if request.resolver_match else None,
            "status": response.status_code,
            "milliseconds": round((time.perf_counter() - start) * 1000, 1),
            "address": request.META.get("REMOTE_ADDR"),
        }
        if fields["route"] != "/healthz":
            log.info("Answered a request", extra=fields)
        return response

    return middleware if log.isEnabledFor(logging.INFO) else get_response
