"""Reading the environment's variables, and saying which one is wrong."""

import json
import os
from typing import Any
from urllib.parse import quote, urlsplit

from django.core.exceptions import ImproperlyConfigured

LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]


def number(name: str, default: float) -> float:
    given = os.environ.get(name, "").strip()
    if given and not given.replace(".", "", 1).isdecimal():
        raise ImproperlyConfigured(f"{name} must be a number, not “{given}”.")
    return float(given or default)


def _listed(name: str) -> list[str]:
    return [item.strip() for item in os.environ.get(name, "").split(",") if item.strip()]


def public_url() -> str:
    url = os.environ.get("HEADWATER_URL", "").strip().rstrip("/").lower()
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path):
        message = "HEADWATER_URL must be such as https://lineage.example.org, with no path."
        raise ImproperlyConfigured(message)
    return url


def hosts() -> list[str]:
    own = urlsplit(public_url()).hostname or ""
    named = [host for item in _listed("HEADWATER_HOSTS") for host in item.split()]
    return named + [f"[{own}]" if ":" in own else own] * bool(own)


def redis_url() -> str:
    """The password may come apart from the address, so that nobody has to escape it."""
    url, password = os.environ["REDIS_URL"], os.environ.get("REDIS_PASSWORD")
    return url.replace("://", f"://:{quote(password, safe='')}@", 1) if password else url


def file_storage() -> dict[str, Any]:
    default = '{"BACKEND": "django.core.files.storage.FileSystemStorage"}'
    try:
        return dict(json.loads(os.environ.get("HEADWATER_STORAGE") or default))
    except (ValueError, TypeError):
        raise ImproperlyConfigured(f"HEADWATER_STORAGE must be JSON such as {default}.") from None


def openid() -> dict[str, Any] | None:
    def setting(name: str, default: str = "") -> str:
        if value := os.environ.get(f"HEADWATER_OIDC_{name}") or default:
            return value
        raise ImproperlyConfigured(f"HEADWATER_OIDC_ISSUER needs HEADWATER_OIDC_{name} too.")

    if not os.environ.get("HEADWATER_OIDC_ISSUER"):
        return None
    return {
        "issuer": setting("ISSUER").rstrip("/"),
        "client_id": setting("CLIENT_ID"),
        "client_secret": setting("CLIENT_SECRET"),
        "scopes": setting("SCOPES", "openid profile email"),
        "groups_claim": setting("GROUPS_CLAIM", "groups"),
        "roles": {
            role: _listed(f"HEADWATER_OIDC_{role.upper()}S")
            for role in ("admin", "steward", "viewer")
        },
    }
