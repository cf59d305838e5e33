"""Revisions, differences, undo and sources."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import IsAdminUser
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.models import Source
from catalog.read import sources as known
from catalog.read.revisions import may_undo, recent_revisions, revision_as_json, revision_in
from catalog.write import undo as undoing
from catalog.write.sources import remove_source
from headwater.api.authentication import editor_of, user_of, view_of
from headwater.api.pagination import PageQuery, page_in
from headwater.api.permissions import CuratorsWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    MomentField,
    name_field,
    validated_query,
)
from headwater.api.v1.imports import Counts, Result
from lineage.diff.comparison import comparison_of
from lineage.diff.lists import diff_as_json
from lineage.imports.files import finish
from lineage.serializers import BaseSerializer


class Made(BaseSerializer):
    revision = serializers.IntegerField()
    time = serializers.DateTimeField()
    source = serializers.CharField()  # type: ignore[assignment]
    author = serializers.CharField()


class Revision(Made):
    summary = serializers.CharField()
    file_hash = serializers.CharField()
    undoes = serializers.IntegerField(allow_null=True)
    entities = Counts()
    edges = Counts()
    tags = Counts(required=False)


class RevisionPage(BaseSerializer):
    total = serializers.IntegerField()
    results = Revision(many=True)


class Event(Made):
    changes = serializers.ListField(child=serializers.CharField())
    more = serializers.BooleanField(help_text="There are further changes; see the diff.")


class EventPage(BaseSerializer):
    total = serializers.IntegerField()
    results = Event(many=True)


class DiffQuery(PageQuery):
    before = MomentField()
    after = MomentField(default=None)
    within = name_field(default=None, help_text="Only this entity and all below it.")


class Diff(BaseSerializer):
    links = serializers.DictField(help_text="Added and removed, each {from, to, kind}.")
    entities = serializers.DictField(help_text="Added, changed and removed paths.")
    edges = serializers.DictField()
    tags = serializers.DictField(help_text="Added and removed, each {path, tag}.")
    totals = serializers.DictField(help_text="The length of each list before paging.")
    hidden = serializers.IntegerField()


class SourceRow(BaseSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.CharField()
    checked_at = serializers.DateTimeField()
    revision = serializers.IntegerField(allow_null=True)
    entities = serializers.IntegerField()
    edges = serializers.IntegerField()
    stale = serializers.BooleanField()
    removed = serializers.BooleanField()


class SourceList(BaseSerializer):
    results = SourceRow(many=True)


class Removal(BaseSerializer):
    dry_run = serializers.BooleanField(default=False)


@extend_schema(parameters=[PageQuery], responses={200: RevisionPage, **READ_ERRORS})
@api_view(["GET"])
def revisions(request: Request) -> Response:
    """Every revision, newest first."""
    found, page = recent_revisions(view_of(request)), page_in(validated_query(PageQuery, request))
    return Response({"total": found.count(), "results": list(map(revision_as_json, found[page]))})


@extend_schema(parameters=[PageQuery], responses={200: EventPage, **READ_ERRORS})
@api_view(["GET"])
def of_entity(request: Request, entity_id: int) -> Response:
    """What happened to an entity, its columns, and their edges and tags."""
    history = view_of(request).history(entity_id)
    events = history[page_in(validated_query(PageQuery, request))]
    return Response({"total": len(history), "results": [e.as_json() for e in events]})


@extend_schema(parameters=[DiffQuery], responses={200: Diff, **READ_ERRORS})
@api_view(["GET"])
def diff(request: Request) -> Response:
    """What differs between two revisions. Each list is paged."""
    query = validated_query(DiffQuery, request)
    before, after = (view_of(request, query[side]) for side in ("before", "after"))
    return Response(diff_as_json(comparison_of(before, after, query["within"]), page_in(query)))


@extend_schema(request=None, responses={200: Result, **WRITE_ERRORS})
@api_view(["POST"])
@permission_classes([CuratorsWrite])
def undo(request: Request, number: int) -> Response:
    """Take a revision back. A conflict answers 409, with the later `revisions`."""
    reader = view_of(request)
    if not may_undo(user_of(request), reader, revision_in(reader, number)):
        raise PermissionDenied("Only admins may undo an import.")
    return Response(finish(undoing.undo(number, editor_of(request))).as_json())


@extend_schema(responses={200: SourceList, **READ_ERRORS})
@api_view(["GET"])
def sources(request: Request) -> Response:
    """Every source, and how fresh it is."""
    return Response({"results": [source.as_json() for source in known.sources(view_of(request))]})


@extend_schema(parameters=[Removal], responses={200: Result, **WRITE_ERRORS})
@api_view(["DELETE"])
@permission_classes([IsAdminUser])
def delete_source(request: Request, source_id: int) -> Response:
    """End all that a source claims."""
    name, query = get_object_or_404(Source, pk=source_id).name, validated_query(Removal, request)
    return Response(finish(remove_source(name, editor_of(request), **query)).as_json())


urlpatterns = [
    path("entities/<int:entity_id>/history", of_entity),
    path("revisions", revisions),
    path("revisions/<int:number>/undo", undo),
    path("diff", diff),
    path("sources", sources),
    path("sources/<int:source_id>", delete_source),
]
