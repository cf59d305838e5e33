from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.entities import browsing
from catalog.entities.describe import describe
from catalog.entities.naming import matches, resolve
from headwater.api.authentication import view_of
from headwater.api.v1.shapes import REFUSALS, Entity, EntityPage, Paging, Shape
from lineage.details import details_as_json


class Provider(Entity):
    name = serializers.CharField()
    technology = serializers.CharField()
    layer = serializers.CharField()
    description = serializers.CharField()
    storage_unit = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="By role.")


class ProviderList(Shape):
    total = serializers.IntegerField()
    results = Provider(many=True)


class EntityQuery(Paging):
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
            "counts": provider.counts,
        }
        for provider in browsing.providers(view_of(request))
    ]
    return Response({"total": len(results), "results": results})


@extend_schema(
    operation_id="entities_list", parameters=[EntityQuery], responses={200: EntityPage, **REFUSALS}
)
@api_view(["GET"])
def entities(request: Request) -> Response:
    """Entities by name or by parent. With neither, the providers."""
    query, view = EntityQuery.of_query(request), view_of(request)
    if "name" in query:
        found = matches(view, query["name"])
    else:
        parent = resolve(view, query["parent"]) if "parent" in query else 0
        found = browsing.ordered_children(view, parent)
    page = describe(view, found[query["offset"] :][: query["limit"]])
    return Response({"total": len(found), "results": [entity.as_json() for entity in page]})


@extend_schema(responses={200: EntityDetails, **REFUSALS})
@api_view(["GET"])
def entity(request: Request, entity_id: int) -> Response:
    """One entity, with its properties and children."""
    return Response(details_as_json(view_of(request), entity_id))
