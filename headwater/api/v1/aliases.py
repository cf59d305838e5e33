"""The aliases of the namespaces that pipelines use, and the parting of wrong merges."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.base import BaseAPIView
from headwater.api.pagination import OptionalPageQuery
from headwater.api.permissions import CuratorsWrite
from headwater.api.serializers import READ_ERRORS, WRITE_ERRORS, name_field
from lineage.runs.aliases import add_alias, list_aliases, remove_alias
from lineage.runs.repairs import part_wrong_merges
from lineage.serializers import (
    BaseSerializer,
    EntitySerializer,
    NewRevisionSerializer,
    PagedList,
    VisibleRowsSerializer,
)


class NamespaceQuery(BaseSerializer):
    namespace = name_field()


class PartingSerializer(BaseSerializer):
    entity = name_field(help_text="As the health check `wrong_merge` names it.")


class NewAliasSerializer(BaseSerializer):
    namespace = name_field()
    path = name_field(help_text="The entity that it means.")
    merge = serializers.BooleanField(
        default=False, help_text="If the namespace is a scanned provider, merge all of it."
    )


class AliasSerializer(BaseSerializer):
    namespace = serializers.CharField()
    entity = EntitySerializer()
    revision = serializers.IntegerField()


class AliasListSerializer(VisibleRowsSerializer):
    results = PagedList(child=AliasSerializer(), source="rows")


class AliasesView(BaseAPIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(
        parameters=[OptionalPageQuery], responses={200: AliasListSerializer, **READ_ERRORS}
    )
    def get(self, request: Request) -> Response:
        """The namespaces that mean an entity in the catalog."""
        query = self.query(OptionalPageQuery)
        return self.respond(AliasListSerializer, list_aliases(self.reader), page=query)

    @extend_schema(
        request=NewAliasSerializer, responses={200: NewRevisionSerializer, **WRITE_ERRORS}
    )
    def post(self, request: Request) -> Response:
        """Say which entity a namespace means. It must have no other alias."""
        return self._save(may_change=False)

    @extend_schema(
        request=NewAliasSerializer, responses={200: NewRevisionSerializer, **WRITE_ERRORS}
    )
    def put(self, request: Request) -> Response:
        """Add or change an alias. All that came through it follows."""
        return self._save(may_change=True)

    @extend_schema(
        parameters=[NamespaceQuery], responses={200: NewRevisionSerializer, **WRITE_ERRORS}
    )
    def delete(self, request: Request) -> Response:
        """Remove an alias. All that came through it returns to the namespace."""
        namespace = self.query(NamespaceQuery)["namespace"]
        return self.respond_with_revision(remove_alias(self.reader, namespace, self.editor))

    def _save(self, *, may_change: bool) -> Response:
        body = self.body(NewAliasSerializer)
        revision = add_alias(
            self.reader,
            body["namespace"],
            self.reader.resolve(body["path"]),
            self.editor,
            may_change=may_change,
            may_merge=body["merge"],
        )
        return self.respond_with_revision(revision)


class PartingsView(BaseAPIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(
        request=PartingSerializer, responses={200: NewRevisionSerializer, **WRITE_ERRORS}
    )
    def post(self, request: Request) -> Response:
        """Part the things that were wrongly merged into an entity."""
        entity = self.reader.resolve(self.body(PartingSerializer)["entity"])
        return self.respond_with_revision(part_wrong_merges(self.reader, entity, self.editor))


urlpatterns = [
    path("aliases", AliasesView.as_view()),
    path("partings", PartingsView.as_view()),
]
