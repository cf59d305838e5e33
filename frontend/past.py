"""Shows any page as it was: /at/12/… or /at/2030-03-31/…. Every link on it keeps the prefix."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import get_script_prefix, set_script_prefix

from catalog.moments import Moment, read_moment

Handler = Callable[[HttpRequest], HttpResponse]

_PREFIXED = re.compile(r"/at/([0-9A-Za-z:.+-]{1,40})(?:/+(.*))?", re.DOTALL)
_TIMELESS = ("/api/", "/accounts/")
_KEY = "headwater.moment"


def time_travel(get_response: Handler) -> Handler:
    """Middleware that takes the moment off the address, and puts it on each link that is made."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if found := _PREFIXED.fullmatch(request.path_info):
            request.META[_KEY] = found[1]
            request.path_info = f"/{found[2] or ''}"
        if request.path_info.startswith(_TIMELESS):
            return (
                HttpResponseRedirect(address_of(request), preserve_request=True)
                if found
                else get_response(request)
            )
        if "at" in request.GET and request.method == "GET":
            return HttpResponseRedirect(address_of(request, request.GET["at"].strip()))
        if not found:
            return get_response(request)
        outer = get_script_prefix()
        set_script_prefix(f"/at/{found[1]}/")
        try:
            return get_response(request)
        finally:
            set_script_prefix(outer)

    return middleware


def address_of(request: HttpRequest, moment: str = "") -> str:
    """This page at another moment; today's if none is given."""
    query = request.GET.copy()
    query.pop("at", None)
    # What is no moment still goes into the address, in a form that gets the error page.
    prefix = (
        f"/at/{re.sub(r'[^0-9A-Za-z:.+-]', '-', moment.replace(' ', 'T'))[:40]}" if moment else ""
    )
    address = f"{prefix}/{quote(request.path_info.lstrip('/'))}"
    return f"{address}?{query.urlencode()}" if query else address


def is_in_past(request: HttpRequest) -> bool:
    return _KEY in request.META


def moment_of(request: HttpRequest) -> Moment | None:
    return read_moment(request.META[_KEY]) if is_in_past(request) else None


def url_at(revision: int | None, url: str) -> str:
    """An address from `reverse`, at that revision in place of this page's moment."""
    return (
        f"{'' if revision is None else f'/at/{revision}'}/{url.removeprefix(get_script_prefix())}"
    )


def template_context(request: HttpRequest) -> dict[str, Any]:
    past = request.META.get(_KEY, "")
    return {
        "past": past,
        "present_url": address_of(request) if past else "",
        "may_curate": not past and getattr(getattr(request, "user", None), "may_curate", False),
    }
