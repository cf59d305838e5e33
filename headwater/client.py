"""Calling a Headwater server, with the standard library alone."""

import json
import os
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from catalog.errors import HeadwaterError, quoted

_PATIENCE_SECONDS = 300


def post(server: str, route: str, body: object, token: str | None = None) -> Any:
    if not server.startswith(("http://", "https://")):
        raise HeadwaterError(f"{quoted(server)} is no address. Start it with https://.")
    if not (token := (token or os.environ.get("HEADWATER_TOKEN", "")).strip()):
        raise HeadwaterError("Set HEADWATER_TOKEN to a token from that server.")
    try:
        request = Request(f"{server.rstrip('/')}/api/v1/{route}", json.dumps(body).encode())  # noqa: S310
        request.add_header("Content-Type", "application/json")
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urlopen(request, timeout=_PATIENCE_SECONDS) as response:  # noqa: S310 - checked above
            return json.load(response)
    except HTTPError as error:
        said = error.read(2_000).decode(errors="replace")
        raise HeadwaterError(f"{server} answered {error.code}: {said}") from None
    except (OSError, HTTPException, ValueError) as error:
        raise HeadwaterError(f"{server} did not answer as Headwater does: {error}") from None
