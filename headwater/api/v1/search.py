from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.authentication import view_of
from headwater.api.pagination import PageQuery
from headwater.api.serializers import READ_ERRORS, EntityPage, MomentQuery, validated_query
from lineage import search as searching
from lineage.tags.entity_tags import entity_tags_of


class SearchQuery(PageQuery, MomentQuery):
    q = serializers.CharField(help_text="Words, and filters such as `type:table owner:ana`.")
    facets = serializers.BooleanField(default=False, help_text="Add the counts of each filter.")


class SearchPage(EntityPage):
    approximate = serializers.BooleanField(help_text="Nothing matched until a typo was forgiven.")
    facets = serializers.DictField(
        child=serializers.DictField(child=serializers.IntegerField()), required=False
    )


@extend_schema(parameters=[SearchQuery], responses={200: SearchPage, **READ_ERRORS})
@api_view(["GET"])
def search(request: Request) -> Response:
    """Entities by their names, paths, descriptions and properties, best first."""
    query = validated_query(SearchQuery, request)
    found = searching.search(entity_tags_of(view_of(request, query["at"])), query["q"])
    body = found.as_json(query["offset"], query["limit"])
    if query["facets"]:
        body["facets"] = {name: dict(found.facet_counts(name)) for name in found.facets}
    return Response(body)


urlpatterns = [
    path("search", search),
]
