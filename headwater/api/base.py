"""The base of every route of Headwater's own API. It hands the route a reader for the caller."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.metadata import SimpleMetadata
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.viewsets import ViewSetMixin

from catalog.access.models import User
from catalog.moments import Moment
from catalog.read.reader import CatalogReader
from catalog.write.editor import Editor
from headwater.api.pagination import gap_page_in, page_in
from headwater.api.serializers import validated, validated_query
from lineage.serializers import ALL_ROWS, NewRevisionSerializer, serialize

SerializerClass = type[serializers.BaseSerializer[Any]]


class _Metadata(SimpleMetadata):
    """Answers OPTIONS without listing fields. The OpenAPI schema has those."""

    def determine_actions(self, request: Any, view: Any) -> dict[str, Any]:
        return {}


class BaseAPIView(GenericAPIView[Any]):
    """A route that reads the catalog only as its caller may."""

    metadata_class = _Metadata

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @cached_property
    def reader(self) -> CatalogReader:
        """The caller's reader. It loads on first use, so storing an event loads no catalog."""
        return self.reader_at(None)

    def reader_at(self, moment: Moment | None) -> CatalogReader:
        return CatalogReader.for_user(self.user, moment)

    @property
    def editor(self) -> Editor:
        return Editor.of(self.user)

    def query(self, serializer: SerializerClass) -> dict[str, Any]:
        """The request's parameters, validated."""
        return validated_query(serializer, self.request)

    def body(self, serializer: SerializerClass) -> dict[str, Any]:
        """The request's body, validated."""
        return validated(serializer, self.request.data)

    def respond(
        self,
        serializer: SerializerClass,
        answer: object,
        *,
        page: Mapping[str, Any] | None = None,
        status: int = 200,
    ) -> Response:
        """Serialize an answer. `page` is a validated `PageQuery`, which cuts its paged lists.

        If it is a `GapPageQuery` too, it also cuts the answer's gaps.
        """
        rows = page_in(page) if page else ALL_ROWS
        return Response(serialize(serializer, answer, rows, gap_page_in(page or {})), status)

    def respond_with_page(self, serializer: SerializerClass, rows: Any) -> Response:
        """The part of a list, a lazy list or a queryset that `limit` and `offset` ask for."""
        return self.get_paginated_response(serializer(self.paginate_queryset(rows), many=True).data)

    def respond_with_revision(self, revision: int | None) -> Response:
        return self.respond(NewRevisionSerializer, {"revision": revision})


class BaseViewSet(ViewSetMixin, BaseAPIView):
    """The routes of one kind of plain row. Add DRF's mixins for the actions that it has."""

    lookup_value_converter = "int"


def routes(view_sets: Mapping[str, type[BaseViewSet]]) -> list[Any]:
    """The URL patterns of view sets, each under its prefix: `users` and `users/7`."""
    router = SimpleRouter(trailing_slash=False, use_regex_path=False)
    for prefix, view_set in view_sets.items():
        router.register(prefix, view_set, basename=f"api-{prefix}")
    return router.urls
