from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.entities.naming import resolve
from catalog.vocabulary import RunState
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import CuratorsWrite
from headwater.api.v1.shapes import (
    CURATION_REFUSALS,
    REFUSALS,
    Entity,
    Paging,
    Revised,
    Shape,
    list_of,
    name_field,
    page_of,
)
from lineage.runs.joining import alias, aliases
from lineage.runs.listing import Runs, edges_seen


class RunsQuery(Paging):
    entity = name_field(help_text="A job or a dataset.")


class Run(Shape):
    run = serializers.CharField()
    job = Entity()
    state = serializers.ChoiceField(RunState.words())
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField()
    access = serializers.CharField(help_text="What it did with the dataset.")
    parent_run = serializers.CharField()


class RunPage(Shape):
    total = serializers.IntegerField()
    results = Run(many=True)
    edges = serializers.ListField(child=serializers.DictField(), help_text="A job's, as seen.")


@extend_schema(parameters=[RunsQuery], responses={200: RunPage, **REFUSALS})
@api_view(["GET"])
def runs(request: Request) -> Response:
    """The runs of a job, or those that read or wrote a dataset, newest first."""
    query, view = RunsQuery.of_query(request), view_of(request)
    entity = resolve(view, query["entity"])
    edges = [edge.as_json() for edge in edges_seen(view, entity)]
    return Response(Runs(view, entity).as_json(page_of(query)) | {"edges": edges})


class NewAlias(Shape):
    namespace = name_field()
    path = name_field(help_text="The place in the catalog that it means.")


class Alias(Shape):
    namespace = serializers.CharField()
    entity = Entity()
    revision = serializers.IntegerField()


class AliasesView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(responses={200: list_of(Alias), **REFUSALS})
    def get(self, request: Request) -> Response:
        """The namespaces that mean a place in the catalog."""
        return Response({"results": [each.as_json() for each in aliases(view_of(request))]})

    @extend_schema(request=NewAlias, responses={200: Revised, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Say that a namespace is a place in the catalog. Undoing the revision takes it back."""
        given, view = NewAlias.of_data(request.data), view_of(request)
        place = resolve(view, given["path"])
        return Response({"revision": alias(view, given["namespace"], place, editor_of(request))})
