from typing import Any
from uuid import UUID

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.authentication import user_of, view_of
from headwater.api.serializers import READ_ERRORS, MomentQuery, name_field, validated
from lineage.exports.bundles import Export, exported_file, exports_of, queue_export
from lineage.jobs.models import Job
from lineage.serializers import BaseSerializer


class NewExport(MomentQuery):
    provider = name_field(default=None, allow_null=True)
    headers = serializers.BooleanField(default=True)
    source_code = serializers.BooleanField(default=True)


class QueuedExport(BaseSerializer):
    id = serializers.UUIDField()
    url = serializers.URLField()
    state = serializers.ChoiceField(Job.State.values)
    error = serializers.CharField(allow_null=True)
    download = serializers.URLField(allow_null=True)


def _as_json(request: Request, job: Job) -> dict[str, Any]:
    url = request.build_absolute_uri(reverse("api-export", args=[job.id]))
    download = f"{url}/download" if job.file else None
    counts = {name: value for name, value in job.result.items() if name != "access"}
    return {
        "id": job.id,
        "url": url,
        "state": job.state,
        "error": job.error or None,
        "download": download,
    } | counts


@extend_schema(request=NewExport, responses={202: QueuedExport, **READ_ERRORS})
@api_view(["POST"])
def exports(request: Request) -> Response:
    """Queue an Open Manta export of all that the caller sees. Get its `url` until it is done."""
    given = validated(NewExport, request.data)
    reader, name = view_of(request, given.pop("at")), given.pop("provider")
    wanted = Export(reader.provider_named(name) if name else None, **given)
    return Response(
        _as_json(request, queue_export(reader, wanted, by=user_of(request))), status=202
    )


@extend_schema(responses={200: QueuedExport, **READ_ERRORS})
@api_view(["GET"])
def export(request: Request, job_id: UUID) -> Response:
    """One of the caller's own exports."""
    return Response(_as_json(request, get_object_or_404(exports_of(user_of(request)), pk=job_id)))


@extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY, **READ_ERRORS})
@api_view(["GET"])
def download(request: Request, job_id: UUID) -> FileResponse:
    """Its zip."""
    job = get_object_or_404(exports_of(user_of(request)), pk=job_id)
    return FileResponse(exported_file(job), as_attachment=True, filename=job.title)


urlpatterns = [
    path("exports", exports),
    path("exports/<uuid:job_id>", export, name="api-export"),
    path("exports/<uuid:job_id>/download", download),
]
