"""Where pipelines report. What gets a 2xx answer is in the inbox, or has been applied."""

import json
import zlib
from contextlib import suppress
from typing import Any

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog import limits
from catalog.access.models import User
from catalog.errors import BusyError
from catalog.read.gate import is_restricted
from headwater.api.parsers import within_limit
from headwater.api.permissions import CuratorsWrite
from headwater.api.serializers import ADMIN_ERRORS, ErrorSerializer
from lineage.formats.documents import MalformedError, parse_json
from lineage.formats.runs.events import checked_event
from lineage.formats.runs.recordings import report_of_recording
from lineage.runs.inbox import add_to_inbox, apply_inbox
from lineage.runs.models import Delivery
from lineage.serializers import BaseSerializer

_REFUSALS = {**ADMIN_ERRORS, 413: ErrorSerializer}
_GZIP = 16 + zlib.MAX_WBITS


class ReportersWrite(CuratorsWrite):
    message = "Only admins, and stewards who see the whole catalog, may report lineage."

    def may_write(self, user: User) -> bool:
        return user.may_curate and not is_restricted(user)


class ReportView(APIView):
    takes_reports = True
    permission_classes = (ReportersWrite,)

    def body_of(self, request: Request) -> bytes:
        body: bytes = request._request.read(limits.REQUEST_BYTES + 1)
        if len(body) <= limits.REQUEST_BYTES and body.startswith(b"\x1f\x8b"):
            try:
                body = zlib.decompressobj(_GZIP).decompress(body, limits.REQUEST_BYTES + 1)
            except zlib.error as error:
                raise MalformedError(f"The gzip is damaged ({error}).") from None
        return within_limit(body)


def _delivery(request: Request, report: Any, *, is_event: bool = True) -> Delivery:
    return Delivery(body=json.dumps(report), is_event=is_event, author=str(request.user))


class EventView(ReportView):
    @extend_schema(request=OpenApiTypes.OBJECT, responses={202: None, **_REFUSALS})
    def post(self, request: Request) -> Response:
        """One OpenLineage event, gzipped or not."""
        checked_event(event := parse_json(self.body_of(request)))
        add_to_inbox(json.dumps(event), str(request.user))
        return Response(status=202)


class BatchResult(BaseSerializer):
    status = serializers.ChoiceField(["success", "partial_success"])
    summary = serializers.DictField(child=serializers.IntegerField())
    failed_events = serializers.ListField(child=serializers.DictField())


class EventsView(ReportView):
    @extend_schema(
        request={"application/json": {"type": "array", "items": {"type": "object"}}},
        responses={200: BatchResult, **_REFUSALS},
    )
    def post(self, request: Request) -> Response:
        """An array of OpenLineage events. The malformed ones are listed, and the rest taken."""
        events, good, failed = parse_json(self.body_of(request)), [], []
        if not isinstance(events, list):
            raise MalformedError("The body should be an array of events.")
        for index, event in enumerate(events):
            try:
                checked_event(event)
                good.append(_delivery(request, event))
            except MalformedError as error:
                failed.append({"index": index, "reason": str(error), "retriable": False})
        Delivery.objects.bulk_create(good, batch_size=500)
        summary = {"received": len(events), "successful": len(good), "failed": len(failed)}
        summary |= {"retriable": 0, "non_retriable": len(failed)}
        status = "partial_success" if failed else "success"
        return Response({"status": status, "summary": summary, "failed_events": failed})


class Recorded(BaseSerializer):
    warnings = serializers.ListField(child=serializers.CharField())


class FieldOperationsView(ReportView):
    @extend_schema(request=OpenApiTypes.OBJECT, responses={202: Recorded, **_REFUSALS})
    def post(self, request: Request) -> Response:
        """One run's `program`, `run`, `time`, and `operations` or `stages`."""
        recording, warnings = parse_json(self.body_of(request)), list[str]()
        report_of_recording(recording, warnings)
        delivery = _delivery(request, recording, is_event=False)
        delivery.save()
        with suppress(BusyError):  # so that a program can usually read back what it recorded
            apply_inbox(only=delivery)
        return Response({"warnings": warnings}, status=202)


urlpatterns = [
    path("lineage", EventView.as_view()),
    path("lineage/batch", EventsView.as_view()),
    path("field-operations", FieldOperationsView.as_view()),
]
