import logging
import time

from django.http import HttpRequest, HttpResponse

from frontend.past import Handler

log = logging.getLogger(__name__)


def log_requests(get_response: Handler) -> Handler:
    """By route, since a path may hold a sign-in code and a query a hidden name."""

    def middleware(request: HttpRequest) -> HttpResponse:
        start, response = time.perf_counter(), get_response(request)
        facts = {
            "method": request.method,
            "route": "/" + request.resolver_match.route if request.resolver_match else None,
            "status": response.status_code,
            "milliseconds": round((time.perf_counter() - start) * 1000, 1),
            "address": request.META.get("REMOTE_ADDR"),
        }
        if facts["route"] != "/healthz":
            log.info("Answered a request", extra=facts)
        return response

    return middleware if log.isEnabledFor(logging.INFO) else get_response
