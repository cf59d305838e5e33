"""Calls a Headwater server, with the standard library alone."""

import json
import os
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from catalog.errors import HeadwaterError, quoted

_TIMEOUT_SECONDS = 300


def post(server: str, route: str, body: object, token: str | None = None) -> Any:
    """Send JSON to a route under /api/v1/, and return the JSON that the server answers."""
    if not server.startswith(("http://", "https://")):
        raise HeadwaterError(f"{quoted(server)} is no address. Start it with https://.")
    token = (token or os.environ.get("HEADWATER_TOKEN", "")).strip()
    if not token:
        raise HeadwaterError("Set HEADWATER_TOKEN to a token from that server.")
    url = f"{server.rstrip('/')}/api/v1/{route}"
    try:
        request = Request(url, json.dumps(body).encode())  # noqa: S310
        request.add_header("Content-Type", "application/json")
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:  # noqa: S310 - checked above
            return json.load(response)
    except HTTPError as error:
        answer = error.read(2_000).decode(errors="replace")
        raise HeadwaterError(f"{server} answered {error.code}: {answer}") from None
    except (OSError, HTTPException, ValueError) as error:
        raise HeadwaterError(f"{server} did not answer as Headwater does: {error}") from None
