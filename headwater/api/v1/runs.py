"""The runs of jobs."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.fields import Field
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.base import BaseAPIView
from headwater.api.pagination import PageQuery
from headwater.api.serializers import READ_ERRORS, name_field
from lineage.runs.history import edges_of_job, latest_figures, runs_of
from lineage.runs.serializers import DatasetFiguresSerializer, RunListSerializer
from lineage.serializers import (
    BaseSerializer,
    ExactTimeField,
    HiddenCountField,
)


class RunsQuery(PageQuery):
    entity = name_field(help_text="A job or a dataset.")


class JobEdgeSerializer(BaseSerializer):
    to = serializers.CharField(source="end.path")
    kind = serializers.CharField()
    first_seen = ExactTimeField(source="first_at")
    last_seen = ExactTimeField(source="last_at")

    def get_fields(self) -> dict[str, Field[Any, Any, Any, Any]]:
        # `from` is a keyword, so it cannot be declared like the others.
        return {"from": serializers.CharField(source="start.path"), **super().get_fields()}


class RunsAndEdgesSerializer(RunListSerializer):
    edges = JobEdgeSerializer(many=True, help_text="Those that a job's runs have shown.")
    hidden_edges = HiddenCountField()
    latest_figures = DatasetFiguresSerializer(
        required=False, help_text="Of a dataset that has any."
    )


class RunsView(BaseAPIView):
    @extend_schema(parameters=[RunsQuery], responses={200: RunsAndEdgesSerializer, **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """The runs of a job, or those that read or wrote a dataset, newest first."""
        query = self.query(RunsQuery)
        entity = self.reader.resolve(query["entity"])
        runs = runs_of(self.reader, entity)
        edges = edges_of_job(self.reader, entity)
        answer = {
            "total": runs.total,
            "rows": runs.rows,
            "hidden": runs.hidden,
            "edges": edges.rows,
            "hidden_edges": edges.hidden,
        }
        if figures := latest_figures(self.reader, entity):
            answer["latest_figures"] = figures
        return self.respond(RunsAndEdgesSerializer, answer, page=query)


urlpatterns = [
    path("runs", RunsView.as_view()),
]
