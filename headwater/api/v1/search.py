from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.base import BaseAPIView
from headwater.api.pagination import PageQuery
from headwater.api.serializers import READ_ERRORS, MomentQuery
from lineage.entities.search import search
from lineage.entities.serializers import SearchResultsSerializer
from lineage.tags.entity_tags import entity_tags_of


class SearchQuery(PageQuery, MomentQuery):
    q = serializers.CharField(help_text="Words, and filters such as `type:table owner:ana`.")
    facets = serializers.BooleanField(default=False, help_text="Add the counts of each filter.")


class FacetedResultsSerializer(SearchResultsSerializer):
    facets = serializers.DictField(
        child=serializers.DictField(child=serializers.IntegerField()),
        source="counts_by_facet",
        required=False,
    )


class SearchView(BaseAPIView):
    @extend_schema(
        parameters=[SearchQuery], responses={200: FacetedResultsSerializer, **READ_ERRORS}
    )
    def get(self, request: Request) -> Response:
        """Entities by their names, paths, descriptions and properties, best first."""
        query = self.query(SearchQuery)
        found = search(entity_tags_of(self.reader_at(query["at"])), query["q"])
        serializer = FacetedResultsSerializer if query["facets"] else SearchResultsSerializer
        return self.respond(serializer, found, page=query)


urlpatterns = [path("search", SearchView.as_view())]
