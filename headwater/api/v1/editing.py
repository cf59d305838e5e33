"""Edges by hand, and renames."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.access.gate import View
from catalog.editing.edges import Link, add_edge, remove_edge
from catalog.entities.describe import describe_one
from catalog.entities.naming import resolve
from catalog.history.renaming import rename
from catalog.vocabulary import EdgeKind
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import CuratorsWrite, OwnersWrite
from headwater.api.v1.entities import RevisedEntity
from headwater.api.v1.shapes import CURATION_REFUSALS, Revised, Shape, name_field


class Ends(Shape):
    start = name_field(help_text="A path or a dotted tail.")
    end = name_field()
    kind = serializers.ChoiceField([kind.name for kind in EdgeKind], default="DIRECT")


class NewEdge(Ends):
    expression = serializers.CharField(default="", allow_blank=True)


class WrongEdge(Ends):
    reason = serializers.CharField(default="", allow_blank=True)


class Rename(Shape):
    entity = name_field(help_text="It may have vanished.")
    name = name_field()
    parent = name_field(default=None, allow_null=True, help_text="Also move it here.")  # type: ignore[assignment]


def _link(view: View, given: dict[str, Any]) -> Link:
    return Link(resolve(view, given["start"]), resolve(view, given["end"]), EdgeKind[given["kind"]])


class EdgesView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(request=NewEdge, responses={200: Revised, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Add an edge, or show a hidden one again."""
        given, view = NewEdge.of_data(request.data), view_of(request)
        revision = add_edge(view, _link(view, given), editor_of(request), given["expression"])
        return Response({"revision": revision})

    @extend_schema(parameters=[WrongEdge], responses={200: Revised, **CURATION_REFUSALS})
    def delete(self, request: Request) -> Response:
        """Remove an edge that was added by hand, or hide an imported one."""
        given, view = WrongEdge.of_query(request), view_of(request)
        revision = remove_edge(view, _link(view, given), editor_of(request), given["reason"])
        return Response({"revision": revision})


class RenamesView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(request=Rename, responses={200: RevisedEntity, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Carry tags, descriptions and edges to a new name."""
        given, view = Rename.of_data(request.data), view_of(request)
        entity = resolve(view, given["entity"], or_vanished=True)
        parent = resolve(view, given["parent"]) if given["parent"] else None
        revision, survivor = rename(view, entity, given["name"], editor_of(request), parent)
        renamed = describe_one(view_of(request).with_vanished(), survivor)
        return Response(renamed.as_json() | {"revision": revision})
