"""What applies to every page: the content security policy, and errors shown in plain words."""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from catalog.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    HeadwaterError,
    NotFoundError,
)
from catalog.read.names import AmbiguousNameError, UnclearNameError
from frontend.accounts.openid import provider_sign_out_url
from frontend.past import Handler

# Inline styles stay allowed: the graph positions its cards with them.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; font-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; "
    "form-action {form_targets}; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        policy = _POLICY.format(form_targets=_form_targets(request))
        response.headers.setdefault("Content-Security-Policy", policy)
        return response

    return middleware


def _form_targets(request: HttpRequest) -> str:
    """Browsers check the redirect after a form too, and signing out may lead to the provider."""
    has_read_session = hasattr(request, "session") and request.session.accessed
    provider = urlsplit(provider_sign_out_url(request) if has_read_session else "")
    return f"'self' {provider.scheme}://{provider.netloc}" if provider.netloc else "'self'"


def status_of(error: HeadwaterError) -> int:
    statuses = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, BusyError: 503}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 400)


class PlainErrors(MiddlewareMixin):
    """Shows a failure that is the user's to mend as a page that says what went wrong."""

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        if "%00" not in request.META.get("QUERY_STRING", "") or request.path.startswith("/api/"):
            return None
        return self.process_exception(request, HeadwaterError("The address holds a NUL character."))

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, HeadwaterError):
            return None
        if isinstance(error, BusyError):
            return render(request, "frontend/busy.html", status=503)
        context: dict[str, object] = {"message": str(error)}
        if isinstance(error, UnclearNameError):
            context = {"message": error.headline, "candidates": error.candidates}
        missing = isinstance(error, NotFoundError)
        context["title"] = "Not found" if missing else "That did not work"
        if isinstance(error, AmbiguousNameError):
            context["title"] = "Which one?"
        return render(request, "frontend/error.html", context, status=status_of(error))
