"""DataWorks' form of error."""

from django.http import JsonResponse

from catalog.errors import BusyError, HeadwaterError, NotFoundError, quoted
from frontend.middleware import status_of

_CODE_OF_STATUS = {
    400: "InvalidParameter",
    403: "Forbidden",
    404: "NotFound",
    409: "Conflict",
    503: "ServiceUnavailable",
}
_RETRY_HEADERS = {"x-acs-retry-after": "2000", "Retry-After": "2"}


class DataWorksError(HeadwaterError):
    """An error with a code that DataWorks' clients know, such as SignatureDoesNotMatch."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def not_found(what: str, id_: str) -> NotFoundError:
    """The error for what does not exist. Clients look for either of its two phrases."""
    return NotFoundError(f"The {what} {quoted(id_)} is not found: it does not exist.")


def error_response(error: HeadwaterError, request_id: str) -> JsonResponse:
    if isinstance(error, DataWorksError):
        status = error.status
        code = error.code
    else:
        status = status_of(error)
        code = _CODE_OF_STATUS[status]
    body = {"RequestId": request_id, "Code": code, "Message": str(error)}
    headers = _RETRY_HEADERS if isinstance(error, BusyError) else None
    return JsonResponse(body, status=status, headers=headers)
