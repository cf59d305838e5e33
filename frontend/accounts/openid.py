"""Signing in through OpenID Connect: the code flow, with PKCE and a nonce."""

import logging
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from catalog.access.single_sign_on import user_for
from catalog.errors import HeadwaterError

log = logging.getLogger(__name__)

_NEXT = "after single sign-on"
_WAIT_SECONDS = 10

Step = Callable[[HttpRequest], HttpResponse]


@cache
def _provider() -> Any:
    from authlib.integrations.django_client import OAuth  # slow to import

    given = settings.OPENID or {}
    return OAuth().register(
        "provider",
        client_id=given["client_id"],
        client_secret=given["client_secret"],
        server_metadata_url=f"{given['issuer']}/.well-known/openid-configuration",
        client_kwargs={
            "scope": given["scopes"],
            "code_challenge_method": "S256",
            "default_timeout": _WAIT_SECONDS,
        },
    )


def _failing_to_the_form(step: Step) -> Step:
    @login_not_required
    @wraps(step)
    def guarded(request: HttpRequest) -> HttpResponse:
        try:
            return step(request) if settings.OPENID else redirect("login")
        except HeadwaterError as error:
            messages.error(request, str(error))
        except Exception as error:  # the provider's, the network's or the token's: many kinds
            log.warning("Single sign-on failed: %r", error)
            messages.error(request, "Single sign-on failed. The server's log has the cause.")
        return redirect("login")

    return guarded


@_failing_to_the_form
def start(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(wanted, request.get_host())
    request.session[_NEXT] = wanted if is_ours else "/"
    back = reverse("openid-finish")
    address = (
        settings.PUBLIC_URL + back if settings.PUBLIC_URL else request.build_absolute_uri(back)
    )
    response: HttpResponse = _provider().authorize_redirect(request, address)
    return response


@_failing_to_the_form
def finish(request: HttpRequest) -> HttpResponse:
    token = _provider().authorize_access_token(request)
    claims = dict(token["userinfo"])  # the ID token's, which have been verified
    if _provider().server_metadata.get("userinfo_endpoint"):
        more = _provider().userinfo(token=token)  # some providers name groups only there
        claims = dict(more) | claims if more.get("sub") == claims["sub"] else claims
    wanted = request.session.pop(_NEXT, "/")
    auth.login(request, user_for(claims))
    return HttpResponseRedirect(wanted)
