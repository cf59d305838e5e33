"""Asking for an export, and downloading it."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from headwater.api.base import BaseViewSet
from headwater.api.serializers import READ_ERRORS, MomentQuery, name_field
from headwater.api.v1.jobs import JobSerializer
from lineage.exports.bundles import ExportOptions
from lineage.exports.jobs import exports_of, open_export, queue_export
from lineage.exports.serializers import ExportResultSerializer
from lineage.jobs.models import Job


class NewExportSerializer(MomentQuery):
    provider = name_field(default=None, allow_null=True)
    headers = serializers.BooleanField(default=True)
    source_code = serializers.BooleanField(
        default=True, help_text="A caller who sees only part of the catalog never gets it."
    )


class ExportSerializer(JobSerializer):
    """An export's state, and then what it holds."""

    result_serializer = ExportResultSerializer

    url = serializers.HyperlinkedIdentityField("api-export", lookup_url_kwarg="job_id")
    download = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = ("id", "url", "state", "error", "download")
        read_only_fields = ("id", "state")

    def get_download(self, job: Job) -> str | None:
        if not job.file:
            return None
        return reverse("api-export-download", args=[job.id], request=self.context["request"])


@extend_schema_view(
    retrieve=extend_schema(
        description="One of the caller's own exports.",
        responses={200: ExportSerializer, **READ_ERRORS},
    )
)
class ExportViewSet(mixins.RetrieveModelMixin, BaseViewSet):
    serializer_class = ExportSerializer
    lookup_url_kwarg = "job_id"

    def get_queryset(self) -> QuerySet[Job]:
        return exports_of(self.user)

    @extend_schema(request=NewExportSerializer, responses={202: ExportSerializer, **READ_ERRORS})
    def create(self, request: Request) -> Response:
        """Queue an Open Manta export of all that the caller sees. Get its `url` until it ends."""
        body = self.body(NewExportSerializer)
        reader = self.reader_at(body["at"])
        options = ExportOptions(
            provider=reader.provider_named(body["provider"]) if body["provider"] else None,
            headers=body["headers"],
            source_code=body["source_code"],
        )
        job = queue_export(reader, options)
        return Response(self.get_serializer(job).data, status=202)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY, **READ_ERRORS})
    def download(self, request: Request, job_id: UUID) -> FileResponse:
        """The zip of a finished export."""
        job = self.get_object()
        return FileResponse(open_export(job), as_attachment=True, filename=job.title)


urlpatterns = [
    path("exports", ExportViewSet.as_view({"post": "create"})),
    path("exports/<uuid:job_id>", ExportViewSet.as_view({"get": "retrieve"}), name="api-export"),
    path(
        "exports/<uuid:job_id>/download",
        ExportViewSet.as_view({"get": "download"}),
        name="api-export-download",
    ),
]
