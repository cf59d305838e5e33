"""Assignments, blocks and the review queue."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.arrays import ints
from catalog.entities.naming import resolve
from catalog.tags import changing
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import CuratorsWrite, OwnersWrite
from headwater.api.v1.shapes import (
    CURATION_REFUSALS,
    REFUSALS,
    Entity,
    Paging,
    Revised,
    Shape,
    name_field,
)
from lineage.tags.preview import Reach, would_free, would_reach
from lineage.tags.suggestions import decide, suggestions, suggestions_as_json
from lineage.tags.tagged import describe_blocks
from lineage.tags.tagging import Tagging, tagging_of


class Target(Shape):
    entity = name_field(help_text="A path or a dotted tail.")
    tag = serializers.CharField()


class NewAssignment(Target):
    propagates = serializers.BooleanField(default=True)
    automatic = serializers.BooleanField(default=False, help_text="A program's own finding.")
    valid_from = serializers.DateField(default=None, allow_null=True)
    valid_until = serializers.DateField(default=None, allow_null=True)
    attributes = serializers.DictField(default=dict)
    dry_run = serializers.BooleanField(default=False)


class BlockPlace(Shape):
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


class BlockList(Shape):
    hidden = serializers.IntegerField()
    results = StoredBlock(many=True)


class Effects(Revised):
    entities = serializers.IntegerField(help_text="How many it reaches or frees.")
    hidden = serializers.IntegerField()


class Suggested(Entity):
    tag = serializers.CharField()
    reason = serializers.CharField()


class SuggestionPage(Shape):
    total = serializers.IntegerField()
    results = Suggested(many=True)


class Verdict(Shape):
    accept = serializers.BooleanField()
    suggestions = Target(many=True)


def _effects(revision: int | None, reach: Reach) -> Response:
    return Response({"revision": revision, "entities": reach.total, "hidden": reach.hidden})


def _stop(tagging: Tagging, given: dict[str, Any]) -> changing.Stop:
    places = {
        name: resolve(tagging.view, given[name])
        for name in ("entity", "start", "origin")
        if given[name]
    }
    return changing.Stop(**places, tag=tagging.tags.named(given["tag"]).pk if given["tag"] else 0)


class AssignmentsView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(request=NewAssignment, responses={200: Effects, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Put a tag on an entity, or change how it sits there."""
        given, tagging = NewAssignment.of_data(request.data), tagging_of(view_of(request))
        view, tag, dry_run = (
            tagging.view,
            tagging.tags.named(given.pop("tag")),
            given.pop("dry_run"),
        )
        entities = view.require_visible([resolve(view, given.pop("entity"))])
        terms = changing.checked_terms(view, tag, entities, changing.Terms(**given))
        reach = would_reach(tagging, tag.pk, entities if terms.propagates else ints())
        return _effects(
            None if dry_run else changing.assign(view, entities, tag, terms, editor_of(request)),
            reach,
        )

    @extend_schema(parameters=[Target], responses={200: Revised, **CURATION_REFUSALS})
    def delete(self, request: Request) -> Response:
        """Take a tag off."""
        given, tagging = Target.of_query(request), tagging_of(view_of(request))
        entity, tag = resolve(tagging.view, given["entity"]), tagging.tags.named(given["tag"])
        return Response(
            {"revision": changing.unassign(tagging.view, [entity], tag, editor_of(request))}
        )


class BlocksView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(responses={200: BlockList, **REFUSALS})
    def get(self, request: Request) -> Response:
        """Every block."""
        tagging = tagging_of(view_of(request))
        blocks, hidden = describe_blocks(tagging, tagging.spreads.blocks.id)
        return Response({"hidden": hidden, "results": [block.as_json() for block in blocks]})

    @extend_schema(request=NewBlock, responses={200: Effects, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Stop tags at an entity, or on an edge into it."""
        given, tagging = NewBlock.of_data(request.data), tagging_of(view_of(request))
        stop = _stop(tagging, given)
        changing.check_stop(tagging.view, stop)
        freed = would_free(tagging, stop)
        if given["dry_run"]:
            return _effects(None, freed)
        return _effects(
            changing.block(tagging.view, stop, given["reason"], editor_of(request)), freed
        )

    @extend_schema(parameters=[BlockPlace], responses={200: Revised, **CURATION_REFUSALS})
    def delete(self, request: Request) -> Response:
        """Lift a block."""
        tagging = tagging_of(view_of(request))
        stop = _stop(tagging, BlockPlace.of_query(request))
        return Response({"revision": changing.unblock(tagging.view, stop, editor_of(request))})


class SuggestionsView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(parameters=[Paging], responses={200: SuggestionPage, **REFUSALS})
    def get(self, request: Request) -> Response:
        """The review queue."""
        query, view = Paging.of_query(request), view_of(request)
        queue = suggestions(tagging_of(view))
        page = queue[query["offset"] :][: query["limit"]]
        return Response({"total": len(queue), "results": suggestions_as_json(view, page)})

    @extend_schema(request=Verdict, responses={204: None, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Accept or reject suggestions."""
        given, tagging = Verdict.of_data(request.data), tagging_of(view_of(request))
        pairs = [
            (resolve(tagging.view, s["entity"]), tagging.tags.named(s["tag"]))
            for s in given["suggestions"]
        ]
        decide(tagging.view, pairs, editor_of(request), accept=given["accept"])
        return Response(status=204)
