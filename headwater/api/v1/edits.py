"""Edges by hand, and renames."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.read.reader import CatalogReader
from catalog.vocabulary import EdgeKind
from catalog.write.edges import EdgeRef, add_edge, remove_edge
from catalog.write.rename import rename
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import CuratorsWrite, OwnersWrite
from headwater.api.serializers import WRITE_ERRORS, name_field, validated, validated_query
from headwater.api.v1.entities import RevisedEntity
from lineage.serializers import BaseSerializer, NewRevisionSerializer


class Ends(BaseSerializer):
    start = name_field(help_text="A path or a dotted tail.")
    end = name_field()
    kind = serializers.ChoiceField([kind.name for kind in EdgeKind], default="DIRECT")


class NewEdge(Ends):
    expression = serializers.CharField(default="", allow_blank=True)


class WrongEdge(Ends):
    reason = serializers.CharField(default="", allow_blank=True)


class Rename(BaseSerializer):
    entity = name_field(help_text="It may have vanished.")
    name = name_field()
    parent = name_field(default=None, allow_null=True, help_text="Also move it here.")  # type: ignore[assignment]


def _link(reader: CatalogReader, given: dict[str, Any]) -> EdgeRef:
    return EdgeRef(
        reader.resolve(given["start"]), reader.resolve(given["end"]), EdgeKind[given["kind"]]
    )


class EdgesView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(request=NewEdge, responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Add an edge, or show a hidden one again."""
        given, reader = validated(NewEdge, request.data), view_of(request)
        revision = add_edge(reader, _link(reader, given), editor_of(request), given["expression"])
        return Response({"revision": revision})

    @extend_schema(parameters=[WrongEdge], responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def delete(self, request: Request) -> Response:
        """Remove an edge that was added by hand, or hide an imported one."""
        given, reader = validated_query(WrongEdge, request), view_of(request)
        revision = remove_edge(reader, _link(reader, given), editor_of(request), given["reason"])
        return Response({"revision": revision})


class RenamesView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(request=Rename, responses={200: RevisedEntity, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Carry tags, descriptions and edges to a new name."""
        given, reader = validated(Rename, request.data), view_of(request)
        entity = reader.resolve(given["entity"], or_vanished=True)
        parent = reader.resolve(given["parent"]) if given["parent"] else None
        revision, survivor = rename(reader, entity, given["name"], editor_of(request), parent)
        renamed = view_of(request).with_vanished().describe_one(survivor)
        return Response(renamed.as_json() | {"revision": revision})


urlpatterns = [
    path("edges", EdgesView.as_view()),
    path("renames", RenamesView.as_view()),
]
