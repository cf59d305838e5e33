"""Every call goes to `/`, and a header names its action."""

import logging
import uuid
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from catalog.errors import BusyError, HeadwaterError, quoted
from frontend.middleware import status_of
from frontend.past import Handler
from headwater.integrations.dataworks import (
    custom_attributes,
    definitions,
    entities,
    lineage,
    tables,
)
from headwater.integrations.dataworks.calls import Call, Json, RefusalError
from headwater.integrations.dataworks.signature import signer_of

log = logging.getLogger(__name__)

_VERSION = "2024-05-18"
_CODES = {
    400: "InvalidParameter",
    403: "Forbidden",
    404: "NotFound",
    409: "Conflict",
    503: "ServiceUnavailable",
}
ACTIONS: dict[str, Callable[[Call], Json]] = {
    action.__name__.title().replace("_", ""): action
    for module in (custom_attributes, definitions, entities, lineage, tables)
    for action in module.ACTIONS
}


def dataworks_calls(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        is_call = "x-acs-action" in request.headers or {"Action", "Signature"} <= set(request.GET)
        return _answer(request) if request.path == "/" and is_call else get_response(request)

    return middleware


def _answer(request: HttpRequest) -> HttpResponse:
    reply = {"RequestId": str(uuid.uuid4()).upper()}
    try:
        return JsonResponse({"Success": True} | reply | _run(request))
    except HeadwaterError as error:
        status, code = (
            (error.status, error.code)
            if isinstance(error, RefusalError)
            else (status_of(error), _CODES[status_of(error)])
        )
        headers = (
            {"x-acs-retry-after": "2000", "Retry-After": "2"}
            if isinstance(error, BusyError)
            else {}
        )
        return JsonResponse(
            reply | {"Code": code, "Message": str(error)}, status=status, headers=headers
        )
    except Exception:
        log.exception("The DataWorks call %s failed", reply["RequestId"])
        return JsonResponse(
            reply | {"Code": "InternalError", "Message": "The server failed."}, status=500
        )


def _run(request: HttpRequest) -> Json:
    user, name = signer_of(request), request.headers["x-acs-action"]
    if name not in ACTIONS or request.headers.get("x-acs-version") != _VERSION:
        message = f"{quoted(name)} is not supported: only metadata and lineage, as of {_VERSION}."
        raise RefusalError(400, "UnsupportedOperation", message)
    given = request.GET.dict() | request.POST.dict()
    if any("\0" in str(value) for value in given.values()):
        raise HeadwaterError("A parameter holds a NUL character.")
    return ACTIONS[name](Call(user, {name: str(value) for name, value in given.items()}))
