from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.editing.entities import add_entity, remove_entity
from catalog.editing.properties import ANY_VERSION, edit_properties, version_of, written_by_hand
from catalog.entities import browsing
from catalog.entities.describe import describe, describe_one
from catalog.entities.naming import current_id, matches, resolve
from catalog.types.attributes import as_text
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import OwnersWrite
from headwater.api.v1.shapes import (
    CURATION_REFUSALS,
    REFUSALS,
    At,
    Entity,
    EntityPage,
    Paging,
    Revised,
    Shape,
    name_field,
)
from lineage.details import details_as_json


class Provider(Entity):
    name = serializers.CharField()
    technology = serializers.CharField()
    layer = serializers.CharField()
    description = serializers.CharField()
    storage_unit = serializers.CharField()
    security_path = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="By role.")


class ProviderList(Shape):
    total = serializers.IntegerField()
    results = Provider(many=True)


class EntityQuery(Paging, At):
    name = serializers.CharField(
        required=False, trim_whitespace=False, help_text="List what this path or tail matches."
    )
    parent = serializers.CharField(  # type: ignore[assignment]
        required=False, trim_whitespace=False, help_text="List the children of this entity."
    )


class EntityDetails(Entity):
    properties = serializers.DictField(help_text="A value, or a list where there are several.")
    tags = serializers.ListField(child=serializers.CharField())
    children = Entity(many=True)
    security_path = serializers.CharField(help_text="The ids from its storage unit down.")
    version = serializers.CharField(help_text="Send it with an edit, to overwrite nobody's.")


class Edit(Shape):
    properties = serializers.DictField(
        help_text="A text or a list of texts for each name. Null shows the imported value again."
    )
    version = serializers.CharField(default=ANY_VERSION, allow_blank=True)


class NewEntity(Shape):
    parent = name_field(default=None, allow_null=True, help_text="None makes a provider.")  # type: ignore[assignment]
    name = name_field()
    type = serializers.CharField(default="", allow_blank=True)
    properties = serializers.DictField(default=dict)


class RevisedEntity(Entity, Revised):
    pass


def _texts(properties: dict[str, Any]) -> dict[str, list[str]]:
    lists = {
        n: v if isinstance(v, list) else [] if v is None else [v] for n, v in properties.items()
    }
    return {name: list(map(as_text, values)) for name, values in lists.items()}


@extend_schema(responses={200: ProviderList, **REFUSALS})
@api_view(["GET"])
def providers(request: Request) -> Response:
    """The systems that hold or move data."""
    results = [
        provider.entity.as_json()
        | {
            "name": provider.entity.name,
            "technology": provider.technology,
            "layer": provider.layer,
            "description": provider.facts.description,
            "storage_unit": provider.storage_unit,
            "security_path": provider.security_path,
            "counts": provider.counts,
        }
        for provider in browsing.providers(view_of(request))
    ]
    return Response({"total": len(results), "results": results})


class EntitiesView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(
        operation_id="entities_list",
        parameters=[EntityQuery],
        responses={200: EntityPage, **REFUSALS},
    )
    def get(self, request: Request) -> Response:
        """Entities by name or by parent. With neither, the providers."""
        query = EntityQuery.of_query(request)
        view = view_of(request, query["at"])
        if "name" in query:
            found = matches(view, query["name"])
        else:
            parent = resolve(view, query["parent"]) if "parent" in query else 0
            found = browsing.ordered_children(view, parent)
        page = describe(view, found[query["offset"] :][: query["limit"]])
        return Response({"total": len(found), "results": [entity.as_json() for entity in page]})

    @extend_schema(request=NewEntity, responses={201: RevisedEntity, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Add an entity by hand."""
        given, view = NewEntity.of_data(request.data), view_of(request)
        parent = resolve(view, given["parent"]) if given["parent"] else None
        revision, made = add_entity(
            view,
            parent,
            given["name"],
            given["type"],
            _texts(given["properties"]),
            editor_of(request),
        )
        return Response(
            describe_one(view_of(request), made).as_json() | {"revision": revision}, 201
        )


class EntityView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(parameters=[At], responses={200: EntityDetails, **REFUSALS})
    def get(self, request: Request, entity_id: int) -> Response:
        """One entity, with its properties and children. An id from before a rename still works."""
        view = view_of(request, At.of_query(request)["at"])
        entity = current_id(view, entity_id)
        version = version_of(written_by_hand(view, entity))
        return Response(details_as_json(view, entity) | {"version": version})

    @extend_schema(request=Edit, responses={200: Revised, **CURATION_REFUSALS})
    def patch(self, request: Request, entity_id: int) -> Response:
        """Write a description, owners or other properties. They outlast imports."""
        given, view = Edit.of_data(request.data), view_of(request)
        entity, changes = current_id(view, entity_id), _texts(given["properties"])
        revision = edit_properties(view, entity, changes, given["version"], editor_of(request))
        return Response({"revision": revision})

    @extend_schema(responses={200: Revised, **CURATION_REFUSALS})
    def delete(self, request: Request, entity_id: int) -> Response:
        """Remove an entity that was added by hand."""
        view = view_of(request)
        return Response(
            {"revision": remove_entity(view, current_id(view, entity_id), editor_of(request))}
        )
