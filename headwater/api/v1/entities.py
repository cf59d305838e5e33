from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.types.attributes import as_text
from catalog.write.entities import add_entity, remove_entity
from catalog.write.properties import ANY_VERSION, edit_properties, version_of
from headwater.api.authentication import editor_of, view_of
from headwater.api.pagination import PageQuery
from headwater.api.permissions import OwnersWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    EntityPage,
    MomentQuery,
    name_field,
    validated,
    validated_query,
)
from lineage.details import details_as_json
from lineage.serializers import BaseSerializer, EntitySerializer, NewRevisionSerializer


class Provider(EntitySerializer):
    name = serializers.CharField()
    technology = serializers.CharField()
    layer = serializers.CharField()
    description = serializers.CharField()
    storage_unit = serializers.CharField()
    security_path = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="By role.")


class ProviderList(BaseSerializer):
    total = serializers.IntegerField()
    results = Provider(many=True)


class EntityQuery(PageQuery, MomentQuery):
    name = serializers.CharField(
        required=False, trim_whitespace=False, help_text="List what this path or tail matches."
    )
    parent = serializers.CharField(  # type: ignore[assignment]
        required=False, trim_whitespace=False, help_text="List the children of this entity."
    )


class EntityDetails(EntitySerializer):
    properties = serializers.DictField(help_text="A value, or a list where there are several.")
    tags = serializers.ListField(child=serializers.CharField())
    children = EntitySerializer(many=True)
    security_path = serializers.CharField(help_text="The ids from its storage unit down.")
    version = serializers.CharField(help_text="Send it with an edit, to overwrite nobody's.")


class Edit(BaseSerializer):
    properties = serializers.DictField(
        help_text="A text or a list of texts for each name. Null shows the imported value again."
    )
    version = serializers.CharField(default=ANY_VERSION, allow_blank=True)


class NewEntity(BaseSerializer):
    parent = name_field(default=None, allow_null=True, help_text="None makes a provider.")  # type: ignore[assignment]
    name = name_field()
    type = serializers.CharField(default="", allow_blank=True)
    properties = serializers.DictField(default=dict)


class RevisedEntity(EntitySerializer, NewRevisionSerializer):
    pass


def _texts(properties: dict[str, Any]) -> dict[str, list[str]]:
    lists = {
        n: v if isinstance(v, list) else [] if v is None else [v] for n, v in properties.items()
    }
    return {name: list(map(as_text, values)) for name, values in lists.items()}


@extend_schema(responses={200: ProviderList, **READ_ERRORS})
@api_view(["GET"])
def providers(request: Request) -> Response:
    """The systems that hold or move data."""
    results = [
        provider.entity.as_json()
        | {
            "name": provider.entity.name,
            "technology": provider.technology,
            "layer": provider.layer,
            "description": provider.properties.description,
            "storage_unit": provider.storage_unit,
            "security_path": provider.security_path,
            "counts": provider.counts,
        }
        for provider in view_of(request).providers()
    ]
    return Response({"total": len(results), "results": results})


class EntitiesView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(
        operation_id="entities_list",
        parameters=[EntityQuery],
        responses={200: EntityPage, **READ_ERRORS},
    )
    def get(self, request: Request) -> Response:
        """Entities by name or by parent. With neither, the providers."""
        query = validated_query(EntityQuery, request)
        reader = view_of(request, query["at"])
        if "name" in query:
            found = reader.match(query["name"])
        else:
            parent = reader.resolve(query["parent"]) if "parent" in query else 0
            found = reader.ordered_children(parent)
        page = reader.describe(found[query["offset"] :][: query["limit"]])
        return Response({"total": len(found), "results": [entity.as_json() for entity in page]})

    @extend_schema(request=NewEntity, responses={201: RevisedEntity, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Add an entity by hand."""
        given, reader = validated(NewEntity, request.data), view_of(request)
        parent = reader.resolve(given["parent"]) if given["parent"] else None
        revision, made = add_entity(
            reader,
            parent,
            given["name"],
            given["type"],
            _texts(given["properties"]),
            editor_of(request),
        )
        return Response(view_of(request).describe_one(made).as_json() | {"revision": revision}, 201)


class EntityView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(parameters=[MomentQuery], responses={200: EntityDetails, **READ_ERRORS})
    def get(self, request: Request, entity_id: int) -> Response:
        """One entity, with its properties and children. An id from before a rename still works."""
        reader = view_of(request, validated_query(MomentQuery, request)["at"])
        entity = reader.current_id(entity_id)
        version = version_of(reader.written_by_hand(entity))
        return Response(details_as_json(reader, entity) | {"version": version})

    @extend_schema(request=Edit, responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def patch(self, request: Request, entity_id: int) -> Response:
        """Write a description, owners or other properties. They outlast imports."""
        given, reader = validated(Edit, request.data), view_of(request)
        entity, changes = reader.current_id(entity_id), _texts(given["properties"])
        revision = edit_properties(reader, entity, changes, given["version"], editor_of(request))
        return Response({"revision": revision})

    @extend_schema(responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def delete(self, request: Request, entity_id: int) -> Response:
        """Remove an entity that was added by hand."""
        reader = view_of(request)
        return Response(
            {"revision": remove_entity(reader, reader.current_id(entity_id), editor_of(request))}
        )


urlpatterns = [
    path("providers", providers),
    path("entities", EntitiesView.as_view()),
    path("entities/<int:entity_id>", EntityView.as_view()),
]
