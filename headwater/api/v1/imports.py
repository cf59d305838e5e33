from typing import Any
from uuid import UUID

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAdminUser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.errors import ConflictError
from headwater.api.authentication import user_of
from headwater.api.pagination import PageQuery
from headwater.api.serializers import ADMIN_ERRORS, SqlChoices, validated, validated_query
from lineage.formats.registry import FORMATS
from lineage.imports.uploads import (
    Upload,
    apply_preview,
    cancel_import,
    queue_import,
    row_results_of,
)
from lineage.jobs.models import Job
from lineage.serializers import BaseSerializer


class Counts(BaseSerializer):
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    removed = serializers.IntegerField()


class Problem(BaseSerializer):
    file = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()


class NewImport(SqlChoices):
    file = serializers.FileField(help_text="A zip, or a single file.")
    source = serializers.CharField(  # type: ignore[assignment]
        required=False, allow_blank=True, help_text="By default the file's name."
    )
    add = serializers.BooleanField(default=False, help_text="Keep what the source has claimed.")
    dry_run = serializers.BooleanField(default=False)
    yes = serializers.BooleanField(
        default=False,
        source="allow_mass_removal",
        help_text="Allow removing more than half of what the source claims.",
    )
    skip_bad_rows = serializers.BooleanField(default=False)
    headers = serializers.BooleanField(allow_null=True, default=None, help_text="Else detected.")
    format = serializers.ChoiceField(list(FORMATS), required=False)
    encoding = serializers.CharField(required=False, help_text="Such as cp1250. Else detected.")


class Consent(BaseSerializer):
    yes = serializers.BooleanField(default=False, help_text="As for a new import.")


class Result(BaseSerializer):
    revision = serializers.IntegerField(required=False, allow_null=True)
    entities = Counts(required=False)
    edges = Counts(required=False)
    problems = Problem(many=True, required=False)
    warnings = serializers.ListField(child=serializers.CharField(), required=False)
    preview = serializers.DictField(required=False, help_text="What a dry run would change.")


class Import(Result):
    id = serializers.UUIDField()
    url = serializers.URLField()
    state = serializers.ChoiceField(Job.State.values)
    source = serializers.CharField()  # type: ignore[assignment]
    stage = serializers.CharField()
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = serializers.CharField(allow_null=True)
    cancelled = serializers.BooleanField(help_text="Its state is then failed.")


class ImportPage(BaseSerializer):
    total = serializers.IntegerField()
    results = Import(many=True)


def _as_json(request: Request, job: Job) -> dict[str, Any]:
    return {
        "id": job.id,
        "url": request.build_absolute_uri(reverse("api-import", args=[job.id])),
        "state": job.state,
        "source": job.arguments["source"],
        "stage": "" if job.is_finished else job.stage,
        "progress": job.progress,
        "error": job.error or None,
        "cancelled": job.outcome == "cancelled",
    } | {name: value for name, value in job.result.items() if name != "needs"}


class ImportsView(APIView):
    permission_classes = (IsAdminUser,)
    parser_classes = (MultiPartParser,)

    @extend_schema(
        operation_id="imports_list",
        parameters=[PageQuery],
        responses={200: ImportPage, **ADMIN_ERRORS},
    )
    def get(self, request: Request) -> Response:
        """Uploads, newest first."""
        query, jobs = validated_query(PageQuery, request), Job.objects.filter(kind=Job.Kind.IMPORT)
        page = jobs[query["offset"] : query["offset"] + query["limit"]]
        return Response({"total": jobs.count(), "results": [_as_json(request, j) for j in page]})

    @extend_schema(request=NewImport, responses={202: Import, **ADMIN_ERRORS})
    def post(self, request: Request) -> Response:
        """Queue an import. Get its `url` until its `state` is done or failed."""
        given = validated(NewImport, request.data)
        job = queue_import(given.pop("file"), Upload(**given), by=user_of(request))
        body = _as_json(request, job)
        return Response(body, status=202, headers={"Location": body["url"]})


class ImportView(APIView):
    permission_classes = (IsAdminUser,)

    @extend_schema(responses={200: Import, **ADMIN_ERRORS})
    def get(self, request: Request, job_id: UUID) -> Response:
        """One import: its progress, then its result."""
        return Response(_as_json(request, get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT)))


@extend_schema(request=Consent, responses={202: Import, **ADMIN_ERRORS})
@api_view(["POST"])
@permission_classes([IsAdminUser])
def apply(request: Request, job_id: UUID) -> Response:
    """Apply a dry run. If its source has changed since, this answers 409 and previews it again."""
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT)
    if not apply_preview(job, allow_mass_removal=validated(Consent, request.data)["yes"]):
        raise ConflictError("The source has changed since the preview, which is being made again.")
    job.refresh_from_db()
    return Response(_as_json(request, job), status=202)


@extend_schema(request=None, responses={200: Import, **ADMIN_ERRORS})
@api_view(["POST"])
@permission_classes([IsAdminUser])
def cancel(request: Request, job_id: UUID) -> Response:
    """Stop a queued or running import, or discard a dry run."""
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT)
    cancel_import(job, by=user_of(request))
    job.refresh_from_db()
    return Response(_as_json(request, job))


@extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY, **ADMIN_ERRORS})
@api_view(["GET"])
@permission_classes([IsAdminUser])
def results(request: Request, job_id: UUID) -> FileResponse:
    """What became of each row of a spreadsheet."""
    return row_results_of(get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT))


urlpatterns = [
    path("imports", ImportsView.as_view()),
    path("imports/<uuid:job_id>", ImportView.as_view(), name="api-import"),
    path("imports/<uuid:job_id>/apply", apply),
    path("imports/<uuid:job_id>/cancel", cancel),
    path("imports/<uuid:job_id>/results", results),
]
