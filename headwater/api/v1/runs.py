from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.vocabulary import RunState
from headwater.api.authentication import editor_of, view_of
from headwater.api.pagination import PageQuery, page_in
from headwater.api.permissions import CuratorsWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    list_of,
    name_field,
    validated,
    validated_query,
)
from lineage.runs.aliases import alias, aliases
from lineage.runs.history import Runs, edges_seen
from lineage.serializers import BaseSerializer, EntitySerializer, NewRevisionSerializer


class RunsQuery(PageQuery):
    entity = name_field(help_text="A job or a dataset.")


class Run(BaseSerializer):
    run = serializers.CharField()
    job = EntitySerializer()
    state = serializers.ChoiceField(RunState.words())
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField()
    access = serializers.CharField(help_text="What it did with the dataset.")
    parent_run = serializers.CharField()


class RunPage(BaseSerializer):
    total = serializers.IntegerField()
    results = Run(many=True)
    edges = serializers.ListField(child=serializers.DictField(), help_text="A job's, as seen.")


@extend_schema(parameters=[RunsQuery], responses={200: RunPage, **READ_ERRORS})
@api_view(["GET"])
def runs(request: Request) -> Response:
    """The runs of a job, or those that read or wrote a dataset, newest first."""
    query, reader = validated_query(RunsQuery, request), view_of(request)
    entity = reader.resolve(query["entity"])
    edges = [edge.as_json() for edge in edges_seen(reader, entity)]
    return Response(Runs(reader, entity).as_json(page_in(query)) | {"edges": edges})


class NewAlias(BaseSerializer):
    namespace = name_field()
    path = name_field(help_text="The place in the catalog that it means.")


class Alias(BaseSerializer):
    namespace = serializers.CharField()
    entity = EntitySerializer()
    revision = serializers.IntegerField()


class AliasesView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(responses={200: list_of(Alias), **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """The namespaces that mean a place in the catalog."""
        return Response({"results": [each.as_json() for each in aliases(view_of(request))]})

    @extend_schema(request=NewAlias, responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Say that a namespace is a place in the catalog. Undoing the revision takes it back."""
        given, reader = validated(NewAlias, request.data), view_of(request)
        place = reader.resolve(given["path"])
        return Response({"revision": alias(reader, given["namespace"], place, editor_of(request))})


urlpatterns = [
    path("runs", runs),
    path("aliases", AliasesView.as_view()),
]
