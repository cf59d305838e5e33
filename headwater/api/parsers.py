"""Request bodies, within the limits of size and nesting."""

from typing import IO, Any

from rest_framework.exceptions import APIException
from rest_framework.parsers import JSONParser

from catalog import limits
from lineage.formats.documents import parse_json


class TooLargeError(APIException):
    status_code = 413
    default_detail = f"A request may hold at most {limits.format_size(limits.REQUEST_BYTES)}."


def within_limit(body: bytes) -> bytes:
    if len(body) > limits.REQUEST_BYTES:
        raise TooLargeError
    return body


class JsonParser(JSONParser):
    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        return parse_json(within_limit(stream.read(limits.REQUEST_BYTES + 1)))
