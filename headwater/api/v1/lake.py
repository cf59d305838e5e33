"""Transfer queries, deployments and relations. Settings are an entity's properties."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.entities.describe import describe_one
from catalog.entities.naming import resolve
from catalog.vocabulary import RELATION_KINDS
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import OwnersWrite
from headwater.api.v1.shapes import (
    CURATION_REFUSALS,
    REFUSALS,
    Entity,
    OfDataset,
    Revised,
    Shape,
    list_of,
    name_field,
)
from lineage.lake import relations, transfer
from lineage.lake.deployment import deployment_of, mark_deployed


class TransferQuery(OfDataset):
    file = name_field(default="", help_text="Where Spark finds the file. A view needs none.")
    date = serializers.DateField(required=False)


class Statements(Shape):
    statements = serializers.ListField(child=serializers.CharField())


@extend_schema(parameters=[TransferQuery], responses={200: Statements, **REFUSALS})
@api_view(["GET"])
def transfer_query(request: Request) -> Response:
    """The Spark SQL that creates a lake's table and loads a file, to run in order."""
    query, view = TransferQuery.of_query(request), view_of(request)
    entity = resolve(view, query["entity"])
    statements = transfer.transfer_query(view, entity, query["file"], query.get("date"))
    return Response({"statements": statements})


class Deployment(Statements):
    due = serializers.BooleanField()
    reason = serializers.CharField()
    deployed_at = serializers.DateTimeField(allow_null=True)
    client_table = serializers.CharField(help_text="CREATE TABLE for SQL Server.")


class DeploymentView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(parameters=[OfDataset], responses={200: Deployment, **REFUSALS})
    def get(self, request: Request) -> Response:
        """Whether a lake's table must be deployed again, and the SQL that does it."""
        query, view = OfDataset.of_query(request), view_of(request)
        return Response(deployment_of(view, resolve(view, query["entity"])).as_json())

    @extend_schema(request=OfDataset, responses={200: Deployment, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Record that it has been deployed as it stands."""
        given, view = OfDataset.of_data(request.data), view_of(request)
        mark_deployed(view, entity := resolve(view, given["entity"]), editor_of(request))
        return Response(deployment_of(view, entity).as_json())


class _RelationFacts(Shape):
    kind = serializers.ChoiceField(list(RELATION_KINDS))
    description = serializers.CharField(default="", allow_blank=True)
    attribute = serializers.CharField(default="", allow_blank=True)


class NewRelation(_RelationFacts):
    parent = name_field()  # type: ignore[assignment]
    child = name_field()


class Relation(_RelationFacts):
    parent = Entity()
    child = Entity()


class RelationsView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(parameters=[OfDataset], responses={200: list_of(Relation), **REFUSALS})
    def get(self, request: Request) -> Response:
        """A dataset's relations, as parent and as child."""
        query, view = OfDataset.of_query(request), view_of(request)
        found = relations.relations_of(view, resolve(view, query["entity"]))
        return Response({"results": [relation.as_json() for relation in found]})

    @extend_schema(request=NewRelation, responses={200: Revised, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Relate two datasets. A relation is an edge, so DELETE /edges takes it away."""
        given, view = NewRelation.of_data(request.data), view_of(request)
        given |= {end: describe_one(view, resolve(view, given[end])) for end in ("parent", "child")}
        relation = relations.Relation(**given)
        return Response({"revision": relations.add_relation(view, relation, editor_of(request))})
