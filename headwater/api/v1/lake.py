"""Transfer queries, deployments and relations. Settings are an entity's properties."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.vocabulary import RELATION_KINDS
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import OwnersWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    OfDataset,
    list_of,
    name_field,
    validated,
    validated_query,
)
from lineage.lake import relations, transfer
from lineage.lake.deployment import deployment_of, mark_deployed
from lineage.serializers import BaseSerializer, EntitySerializer, NewRevisionSerializer


class TransferQuery(OfDataset):
    file = name_field(default="", help_text="Where Spark finds the file. A view needs none.")
    date = serializers.DateField(required=False)


class Statements(BaseSerializer):
    statements = serializers.ListField(child=serializers.CharField())


@extend_schema(parameters=[TransferQuery], responses={200: Statements, **READ_ERRORS})
@api_view(["GET"])
def transfer_query(request: Request) -> Response:
    """The Spark SQL that creates a lake's table and loads a file, to run in order."""
    query, reader = validated_query(TransferQuery, request), view_of(request)
    entity = reader.resolve(query["entity"])
    statements = transfer.transfer_query(reader, entity, query["file"], query.get("date"))
    return Response({"statements": statements})


class Deployment(Statements):
    due = serializers.BooleanField()
    reason = serializers.CharField()
    deployed_at = serializers.DateTimeField(allow_null=True)
    client_table = serializers.CharField(help_text="CREATE TABLE for SQL Server.")


class DeploymentView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(parameters=[OfDataset], responses={200: Deployment, **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """Whether a lake's table must be deployed again, and the SQL that does it."""
        query, reader = validated_query(OfDataset, request), view_of(request)
        return Response(deployment_of(reader, reader.resolve(query["entity"])).as_json())

    @extend_schema(request=OfDataset, responses={200: Deployment, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Record that it has been deployed as it stands."""
        given, reader = validated(OfDataset, request.data), view_of(request)
        mark_deployed(reader, entity := reader.resolve(given["entity"]), editor_of(request))
        return Response(deployment_of(reader, entity).as_json())


class _RelationFacts(BaseSerializer):
    kind = serializers.ChoiceField(list(RELATION_KINDS))
    description = serializers.CharField(default="", allow_blank=True)
    attribute = serializers.CharField(default="", allow_blank=True)


class NewRelation(_RelationFacts):
    parent = name_field()  # type: ignore[assignment]
    child = name_field()


class Relation(_RelationFacts):
    parent = EntitySerializer()
    child = EntitySerializer()


class RelationsView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(parameters=[OfDataset], responses={200: list_of(Relation), **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """A dataset's relations, as parent and as child."""
        query, reader = validated_query(OfDataset, request), view_of(request)
        found = relations.relations_of(reader, reader.resolve(query["entity"]))
        return Response({"results": [relation.as_json() for relation in found]})

    @extend_schema(request=NewRelation, responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Relate two datasets. A relation is an edge, so DELETE /edges takes it away."""
        given, reader = validated(NewRelation, request.data), view_of(request)
        given |= {
            end: reader.describe_one(reader.resolve(given[end])) for end in ("parent", "child")
        }
        relation = relations.Relation(**given)
        return Response({"revision": relations.add_relation(reader, relation, editor_of(request))})


urlpatterns = [
    path("transfer-query", transfer_query),
    path("deployments", DeploymentView.as_view()),
    path("relations", RelationsView.as_view()),
]
