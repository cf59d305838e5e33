"""Assignments, blocks and the review queue."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.arrays import ints
from catalog.write import tags
from headwater.api.authentication import editor_of, view_of
from headwater.api.pagination import PageQuery
from headwater.api.permissions import CuratorsWrite, OwnersWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    name_field,
    validated,
    validated_query,
)
from lineage.serializers import BaseSerializer, EntitySerializer, NewRevisionSerializer
from lineage.tags.entity_tags import EntityTags, entity_tags_of
from lineage.tags.preview import Reach, would_free, would_reach
from lineage.tags.suggestions import decide, suggestions, suggestions_as_json
from lineage.tags.tagged import describe_blocks


class Target(BaseSerializer):
    entity = name_field(help_text="A path or a dotted tail.")
    tag = serializers.CharField()


class NewAssignment(Target):
    propagates = serializers.BooleanField(default=True)
    automatic = serializers.BooleanField(default=False, help_text="A program's own finding.")
    valid_from = serializers.DateField(default=None, allow_null=True)
    valid_until = serializers.DateField(default=None, allow_null=True)
    attributes = serializers.DictField(default=dict)
    dry_run = serializers.BooleanField(default=False)


class BlockPlace(BaseSerializer):
    entity = name_field()
    start = name_field(
        default=None, allow_null=True, help_text="Block only the edge from this one."
    )
    origin = name_field(
        default=None, allow_null=True, help_text="Block only what comes from this one."
    )
    tag = serializers.CharField(default=None, allow_null=True, help_text="None blocks every tag.")


class NewBlock(BlockPlace):
    reason = serializers.CharField()
    dry_run = serializers.BooleanField(default=False)


class StoredBlock(BlockPlace):
    reason = serializers.CharField()
    author = serializers.CharField()
    revision = serializers.IntegerField()


class BlockList(BaseSerializer):
    hidden = serializers.IntegerField()
    results = StoredBlock(many=True)


class Effects(NewRevisionSerializer):
    entities = serializers.IntegerField(help_text="How many it reaches or frees.")
    hidden = serializers.IntegerField()


class Suggested(EntitySerializer):
    tag = serializers.CharField()
    reason = serializers.CharField()


class SuggestionPage(BaseSerializer):
    total = serializers.IntegerField()
    results = Suggested(many=True)


class Verdict(BaseSerializer):
    accept = serializers.BooleanField()
    suggestions = Target(many=True)


def _effects(revision: int | None, reach: Reach) -> Response:
    return Response({"revision": revision, "entities": reach.total, "hidden": reach.hidden})


def _stop(tagging: EntityTags, given: dict[str, Any]) -> tags.BlockTarget:
    places = {
        name: tagging.reader.resolve(given[name])
        for name in ("entity", "start", "origin")
        if given[name]
    }
    return tags.BlockTarget(
        **places, tag=tagging.tags.named(given["tag"]).pk if given["tag"] else 0
    )


class AssignmentsView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(request=NewAssignment, responses={200: Effects, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Put a tag on an entity, or change how it sits there."""
        given, tagging = validated(NewAssignment, request.data), entity_tags_of(view_of(request))
        reader, tag, dry_run = (
            tagging.reader,
            tagging.tags.named(given.pop("tag")),
            given.pop("dry_run"),
        )
        entities = reader.require_visible([reader.resolve(given.pop("entity"))])
        terms = tags.checked_options(reader, tag, entities, tags.AssignmentOptions(**given))
        reach = would_reach(tagging, tag.pk, entities if terms.propagates else ints())
        return _effects(
            None if dry_run else tags.assign(reader, entities, tag, terms, editor_of(request)),
            reach,
        )

    @extend_schema(parameters=[Target], responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def delete(self, request: Request) -> Response:
        """Take a tag off."""
        given, tagging = validated_query(Target, request), entity_tags_of(view_of(request))
        entity, tag = tagging.reader.resolve(given["entity"]), tagging.tags.named(given["tag"])
        return Response(
            {"revision": tags.unassign(tagging.reader, [entity], tag, editor_of(request))}
        )


class BlocksView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(responses={200: BlockList, **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """Every block."""
        tagging = entity_tags_of(view_of(request))
        blocks, hidden = describe_blocks(tagging, tagging.spreads.blocks.id)
        return Response({"hidden": hidden, "results": [block.as_json() for block in blocks]})

    @extend_schema(request=NewBlock, responses={200: Effects, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Stop tags at an entity, or on an edge into it."""
        given, tagging = validated(NewBlock, request.data), entity_tags_of(view_of(request))
        stop = _stop(tagging, given)
        tags.check_block_target(tagging.reader, stop)
        freed = would_free(tagging, stop)
        if given["dry_run"]:
            return _effects(None, freed)
        return _effects(
            tags.block(tagging.reader, stop, given["reason"], editor_of(request)), freed
        )

    @extend_schema(parameters=[BlockPlace], responses={200: NewRevisionSerializer, **WRITE_ERRORS})
    def delete(self, request: Request) -> Response:
        """Lift a block."""
        tagging = entity_tags_of(view_of(request))
        stop = _stop(tagging, validated_query(BlockPlace, request))
        return Response({"revision": tags.unblock(tagging.reader, stop, editor_of(request))})


class SuggestionsView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(parameters=[PageQuery], responses={200: SuggestionPage, **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """The review queue."""
        query, reader = validated_query(PageQuery, request), view_of(request)
        queue = suggestions(entity_tags_of(reader))
        page = queue[query["offset"] :][: query["limit"]]
        return Response({"total": len(queue), "results": suggestions_as_json(reader, page)})

    @extend_schema(request=Verdict, responses={204: None, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Accept or reject suggestions."""
        given, tagging = validated(Verdict, request.data), entity_tags_of(view_of(request))
        pairs = [
            (tagging.reader.resolve(s["entity"]), tagging.tags.named(s["tag"]))
            for s in given["suggestions"]
        ]
        decide(tagging.reader, pairs, editor_of(request), accept=given["accept"])
        return Response(status=204)


urlpatterns = [
    path("assignments", AssignmentsView.as_view()),
    path("blocks", BlocksView.as_view()),
    path("suggestions", SuggestionsView.as_view()),
]
