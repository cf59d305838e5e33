"""Signs users in through OpenID Connect: the code flow, with PKCE and a nonce."""

import logging
from collections.abc import Callable
from functools import cache, wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from catalog.access.single_sign_on import are_complete, user_for
from catalog.errors import HeadwaterError

log = logging.getLogger(__name__)

_NEXT = "after single sign-on"
_SIGN_OUT_URL = "provider's sign-out"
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


def _with_errors_on_the_form(step: Step) -> Step:
    """Send the user back to the sign-in form, with a message, if the step fails."""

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


@_with_errors_on_the_form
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


@_with_errors_on_the_form
def finish(request: HttpRequest) -> HttpResponse:
    token = _provider().authorize_access_token(request)
    user = user_for(_claims_in(token))
    wanted = request.session.pop(_NEXT, "/")
    auth.login(request, user)
    request.session[_SIGN_OUT_URL] = _sign_out_url(token["id_token"])
    return HttpResponseRedirect(wanted)


def _claims_in(token: dict[str, Any]) -> dict[str, Any]:
    """The verified ID token's claims, with the userinfo endpoint's if those are not enough."""
    claims = dict(token["userinfo"])  # Authlib's name for the ID token's claims
    if are_complete(claims) or not _provider().server_metadata.get("userinfo_endpoint"):
        return claims
    try:
        more = _provider().userinfo(token=token)
    except (OSError, ValueError) as error:
        # If the groups were to come from there, `user_for` refuses the sign-in.
        log.warning("The provider's userinfo endpoint failed: %r", error)
        return claims
    return dict(more) | claims if more.get("sub") == claims["sub"] else claims


def _sign_out_url(id_token: str) -> str:
    """The address that ends the provider's session, or "" if the provider offers none."""
    endpoint = _provider().server_metadata.get("end_session_endpoint")
    if not endpoint:
        return ""
    # No address to come back to is sent: a provider refuses one that was not registered.
    parameters = urlencode({"id_token_hint": id_token, "client_id": _provider().client_id})
    return f"{endpoint}{'&' if '?' in endpoint else '?'}{parameters}"


def provider_sign_out_url(request: HttpRequest) -> str:
    """Where signing out must lead, if this session came from the provider. Otherwise empty."""
    return str(request.session.get(_SIGN_OUT_URL, ""))
