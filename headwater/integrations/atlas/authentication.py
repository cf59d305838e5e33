"""Basic authentication, with a password or with a token in its place."""

import base64
import time

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from catalog.access.models import User
from catalog.access.sign_in import check_password
from catalog.access.tokens import token_of
from catalog.errors import ForbiddenError
from headwater.integrations.atlas.calls import AtlasError

# Hashing a password takes a good part of a second, and clients send it with every request.
_TRUSTED_SECONDS = 300
_MOST_TRUSTED = 1_000
_trusted: dict[str, float] = {}


def caller_of(request: HttpRequest) -> User:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    name, secret = _pair_in(credentials) if scheme.lower() == "basic" else ("", credentials)
    if token := token_of(secret) if secret.startswith("hw_") else None:
        if token.reports_only:
            raise ForbiddenError("This token may only report runs.")
        return token.user
    if name and (user := _by_password(name, secret, request.META.get("REMOTE_ADDR", ""))):
        return user
    raise AtlasError("401-00-001", "The user name or the password is wrong.")


def _pair_in(credentials: str) -> tuple[str, str]:
    try:
        data = base64.b64decode(credentials)
    except ValueError:
        return "", ""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode("latin-1")  # as the requests library sends it
    name, _, secret = text.replace("\0", "").partition(":")
    return name, secret


def _by_password(name: str, password: str, address: str) -> User | None:
    """The stored hash is part of the key, so a change of password takes effect at once."""
    user = User.objects.filter(username=name, is_active=True).first()
    key = salted_hmac(
        "atlas", repr((name, password, address, user and user.password)), algorithm="sha256"
    ).hexdigest()
    if time.monotonic() < _trusted.get(key, 0):
        return user
    if user := check_password(name, password, address):
        if len(_trusted) > _MOST_TRUSTED:
            _trusted.clear()
        _trusted[key] = time.monotonic() + _TRUSTED_SECONDS
    return user
