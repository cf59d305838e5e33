"""Tags themselves, and what has them."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.errors import HeadwaterError
from catalog.models import AttributeDefinition, Tag
from catalog.read.tags import TagTree
from catalog.types.tree import TypeTree
from catalog.write.tag_definitions import TagDraft, define_tag
from catalog.write.tags import delete_tag
from headwater.api.authentication import editor_of, view_of
from headwater.api.pagination import PageQuery
from headwater.api.permissions import CuratorsWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    MomentField,
    validated,
    validated_query,
)
from headwater.api.v1.types import Attribute
from lineage.serializers import BaseSerializer, EntitySerializer, NewRevisionSerializer
from lineage.tags import tagged as listing
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.preview import what_deleting_touches


class TagDefinition(BaseSerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    colour = serializers.ChoiceField(Tag.Colour.values, default="blue")
    description = serializers.CharField(default="", allow_blank=True)
    parent = serializers.CharField(default=None, allow_null=True)  # type: ignore[assignment]
    applies_to = serializers.ListField(child=serializers.CharField(), default=list)
    attributes = Attribute(many=True, default=list)


class TagList(BaseSerializer):
    results = TagDefinition(many=True)


class Confirmation(BaseSerializer):
    yes = serializers.BooleanField(default=False, help_text="Needed if the tag is in use.")


class TaggedQuery(PageQuery):
    tag = serializers.CharField(help_text="Its kinds count too.")
    at = MomentField(default=None)


class TaggedRow(EntitySerializer):
    inherited = serializers.BooleanField()
    origins = serializers.ListField(child=serializers.CharField())


class TaggedPage(BaseSerializer):
    revision = serializers.IntegerField()
    total = serializers.IntegerField()
    hidden = serializers.IntegerField()
    results = TaggedRow(many=True)
    may_hold_total = serializers.IntegerField()
    may_hold = EntitySerializer(many=True, help_text="Paged like `results`.")


def _as_json(tag: Tag) -> dict[str, Any]:
    return {
        "id": tag.pk,
        "name": tag.name,
        "colour": tag.colour,
        "description": tag.description,
        "parent": tag.parent.name if tag.parent else None,
        "applies_to": [entity_type.name for entity_type in tag.applies_to.all()],
        "attributes": Attribute(tag.attributes.all(), many=True).data,
    }


def _draft(request: Request) -> TagDraft:
    given = validated(TagDefinition, request.data)
    given["parent"] = TagTree.load().named(given["parent"]) if given["parent"] else None
    given["applies_to"] = list(map(TypeTree().named, given["applies_to"]))
    given["attributes"] = [AttributeDefinition(**fields) for fields in given["attributes"]]
    return TagDraft(**given)


class TagsView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(operation_id="tags_list", responses={200: TagList, **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """Every tag."""
        tags = Tag.objects.filter(deleted_in=None).select_related("parent")
        return Response(
            {"results": [_as_json(t) for t in tags.prefetch_related("applies_to", "attributes")]}
        )

    @extend_schema(request=TagDefinition, responses={201: TagDefinition, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Make a tag."""
        return Response(_as_json(define_tag(_draft(request), editor_of(request))), status=201)


class TagView(APIView):
    permission_classes = (CuratorsWrite,)

    @extend_schema(request=TagDefinition, responses={200: TagDefinition, **WRITE_ERRORS})
    def put(self, request: Request, tag_id: int) -> Response:
        """Replace a tag's definition."""
        tag = TagTree.load().get(tag_id)
        return Response(_as_json(define_tag(_draft(request), editor_of(request), tag)))

    @extend_schema(
        parameters=[Confirmation], responses={200: NewRevisionSerializer, **WRITE_ERRORS}
    )
    def delete(self, request: Request, tag_id: int) -> Response:
        """Delete a tag, with its assignments and blocks."""
        tagging = entity_tags_of(view_of(request))
        tag = tagging.tags.get(tag_id)
        if not validated_query(Confirmation, request)["yes"] and (
            uses := what_deleting_touches(tagging, tag)
        ):
            raise HeadwaterError(f"{uses} Pass yes=true to delete it.")
        return Response({"revision": delete_tag(tagging.reader, tag, editor_of(request))})


@extend_schema(parameters=[TaggedQuery], responses={200: TaggedPage, **READ_ERRORS})
@api_view(["GET"])
def tagged(request: Request) -> Response:
    """All that has a tag, own first, each with its origins."""
    query = validated_query(TaggedQuery, request)
    tagging = entity_tags_of(view_of(request, query.get("at")))
    found = listing.tagged(tagging, tagging.tags.named(query["tag"]))
    return Response(found.as_json(slice(query["offset"], query["offset"] + query["limit"])))


urlpatterns = [
    path("tagged", tagged),
    path("tags", TagsView.as_view()),
    path("tags/<int:tag_id>", TagView.as_view()),
]
