"""The routes to which pipelines send events. What gets a 2xx answer is in the inbox, or applied."""

import zlib

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog import limits
from catalog.read.gate import may_curate_everything
from headwater.api.base import BaseAPIView
from headwater.api.parsers import within_limit
from headwater.api.permissions import CuratorsWrite
from headwater.api.serializers import ADMIN_ERRORS, ErrorSerializer
from lineage.formats.documents import MalformedError, parse_json
from lineage.runs import inbox
from lineage.serializers import BaseSerializer

_ERRORS = {**ADMIN_ERRORS, 413: ErrorSerializer}
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW_BITS = 16 + zlib.MAX_WBITS


class UnrestrictedCuratorsWrite(CuratorsWrite):
    message = "Only admins, and stewards who see the whole catalog, may report lineage."

    def may_write(self, view: BaseAPIView) -> bool:
        return may_curate_everything(view.user)


class InboxView(BaseAPIView):
    # The base of the routes that a pipeline's token may call.
    takes_events = True
    permission_classes = (UnrestrictedCuratorsWrite,)

    def json_body(self) -> object:
        """The request's body, parsed as JSON whatever its content type, gzipped or not."""
        body = self.request._request.read(limits.REQUEST_BYTES + 1)
        if len(body) <= limits.REQUEST_BYTES and body.startswith(_GZIP_MAGIC):
            decompressor = zlib.decompressobj(_GZIP_WINDOW_BITS)
            try:
                body = decompressor.decompress(body, limits.REQUEST_BYTES + 1)
            except zlib.error as error:
                raise MalformedError(f"The gzip is damaged ({error}).") from None
        return parse_json(within_limit(body))


class EventView(InboxView):
    @extend_schema(request=OpenApiTypes.OBJECT, responses={202: None, **_ERRORS})
    def post(self, request: Request) -> Response:
        """One OpenLineage event, gzipped or not."""
        inbox.receive_event(self.json_body(), str(self.user))
        return Response(status=202)


class EventCountsSerializer(BaseSerializer):
    received = serializers.IntegerField()
    successful = serializers.IntegerField()
    failed = serializers.IntegerField()
    retriable = serializers.IntegerField(default=0)
    non_retriable = serializers.IntegerField(source="failed")


class FailedEventSerializer(BaseSerializer):
    index = serializers.IntegerField()
    reason = serializers.CharField()
    retriable = serializers.BooleanField(default=False)


class EventBatchSerializer(BaseSerializer):
    status = serializers.ChoiceField(["success", "partial_success"])
    summary = EventCountsSerializer(source="*")
    failed_events = FailedEventSerializer(many=True)


class EventBatchView(InboxView):
    @extend_schema(
        request={"application/json": {"type": "array", "items": {"type": "object"}}},
        responses={200: EventBatchSerializer, **_ERRORS},
    )
    def post(self, request: Request) -> Response:
        """An array of OpenLineage events. The malformed ones are listed, and the rest taken."""
        events = self.json_body()
        if not isinstance(events, list):
            raise MalformedError("The body should be an array of events.")
        return self.respond(EventBatchSerializer, inbox.receive_batch(events, str(self.user)))


class RecordingWarningsSerializer(BaseSerializer):
    warnings = serializers.ListField(child=serializers.CharField())


class FieldOperationsView(InboxView):
    @extend_schema(
        request=OpenApiTypes.OBJECT, responses={202: RecordingWarningsSerializer, **_ERRORS}
    )
    def post(self, request: Request) -> Response:
        """One run's `program`, `run`, `time`, and `operations` or `stages`."""
        warnings = inbox.receive_recording(self.json_body(), str(self.user))
        return self.respond(RecordingWarningsSerializer, {"warnings": warnings}, status=202)


urlpatterns = [
    path("lineage", EventView.as_view()),
    path("lineage/batch", EventBatchView.as_view()),
    path("field-operations", FieldOperationsView.as_view()),
]
