from typing import Any

from django.core.exceptions import RequestDataTooBig
from rest_framework.response import Response
from rest_framework.views import exception_handler

from catalog.errors import BusyError, HeadwaterError
from catalog.read.names import UnclearNameError
from catalog.write.undo import UndoConflictError
from frontend.middleware import status_of
from headwater.api.parsers import TooLargeError
from lineage.serializers import EntitySerializer


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    """DRF's exception handler. It answers Headwater's own errors with their message and status."""
    if isinstance(error, RequestDataTooBig):
        error = TooLargeError()
    if not isinstance(error, HeadwaterError):
        return exception_handler(error, context)
    body: dict[str, Any] = {"detail": str(error)}
    if isinstance(error, UnclearNameError):
        body["candidates"] = EntitySerializer(error.candidates, many=True).data
    if isinstance(error, BusyError):
        return Response(body, status=503, headers={"Retry-After": "2"})
    if isinstance(error, UndoConflictError):
        body["revisions"] = error.later
    return Response(body, status=status_of(error))
