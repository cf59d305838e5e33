"""The routes of tags themselves, and of what has them."""

from typing import Any, ClassVar

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.errors import HeadwaterError
from catalog.models import AttributeDefinition, Tag
from catalog.read.tags import TagTree
from catalog.read.types import TypeNames
from catalog.write.tag_definitions import TagDraft, define_tag, delete_tag
from headwater.api.base import BaseAPIView
from headwater.api.pagination import GapPageQuery, PageQuery
from headwater.api.permissions import CuratorsWrite
from headwater.api.serializers import READ_ERRORS, WRITE_ERRORS, MomentField
from headwater.api.v1.types import AttributeSerializer, DefinitionViewSet, TypeNamesField
from lineage.serializers import BaseSerializer, NewRevisionSerializer
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.preview import deletion_warning
from lineage.tags.serializers import TaggedSerializer
from lineage.tags.tagged import tagged


class TagSerializer(serializers.ModelSerializer[Tag]):
    name = serializers.CharField()  # the catalog checks its length, and that it is unique
    parent = serializers.CharField(default=None, allow_null=True)  # type: ignore[assignment]
    applies_to = TypeNamesField(default=list)
    attributes = AttributeSerializer(many=True, default=list)

    class Meta:
        model = Tag
        fields = ("id", "name", "colour", "description", "parent", "applies_to", "attributes")
        extra_kwargs: ClassVar = {
            "colour": {"default": Tag.Colour.BLUE.value},
            "description": {"default": ""},
        }


class DeleteTagQuery(BaseSerializer):
    yes = serializers.BooleanField(default=False, help_text="Needed if the tag is in use.")


@extend_schema_view(
    list=extend_schema(
        operation_id="tags_list",
        description="Every tag.",
        responses={200: TagSerializer(many=True), **READ_ERRORS},
    ),
    create=extend_schema(description="Make a tag.", responses={201: TagSerializer, **WRITE_ERRORS}),
    update=extend_schema(
        description="Replace a tag's definition. A restricted user may not.",
        responses={200: TagSerializer, **WRITE_ERRORS},
    ),
)
class TagViewSet(DefinitionViewSet):
    permission_classes = (CuratorsWrite,)
    serializer_class = TagSerializer
    queryset = (
        Tag.objects.filter(deleted_in=None)
        .select_related("parent")
        .prefetch_related("applies_to", "attributes")
    )

    def get_object(self) -> Tag:
        return TagTree.load().get(self.kwargs["tag_id"])

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.instance = define_tag(self._draft_from(serializer.validated_data), self.editor)

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        draft = self._draft_from(serializer.validated_data)
        define_tag(draft, self.editor, serializer.instance)

    @extend_schema(
        parameters=[DeleteTagQuery], responses={200: NewRevisionSerializer, **WRITE_ERRORS}
    )
    def destroy(self, request: Request, tag_id: int) -> Response:
        """Delete a tag, with its assignments and blocks."""
        tag = self.get_object()
        if not self.query(DeleteTagQuery)["yes"]:
            warning = deletion_warning(entity_tags_of(self.reader), tag)
            if warning:
                raise HeadwaterError(f"{warning} Pass yes=true to delete it.")
        return self.respond_with_revision(delete_tag(self.reader, tag, self.editor))

    def _draft_from(self, given: dict[str, Any]) -> TagDraft:
        type_names = TypeNames(self.reader)
        return TagDraft(
            name=given["name"],
            colour=given["colour"],
            description=given["description"],
            parent=TagTree.load().named(given["parent"]) if given["parent"] else None,
            applies_to=[type_names.resolve(name) for name in given["applies_to"]],
            attributes=[AttributeDefinition(**fields) for fields in given["attributes"]],
        )


class TaggedQuery(PageQuery, GapPageQuery):
    tag = serializers.CharField(help_text="Its kinds count too.")
    at = MomentField(default=None)


class TaggedView(BaseAPIView):
    @extend_schema(parameters=[TaggedQuery], responses={200: TaggedSerializer, **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """All that has a tag, own first, each with its origins."""
        query = self.query(TaggedQuery)
        entity_tags = entity_tags_of(self.reader_at(query["at"]))
        found = tagged(entity_tags, entity_tags.tags.named(query["tag"]))
        return self.respond(TaggedSerializer, found, page=query)


urlpatterns = [
    path("tagged", TaggedView.as_view()),
    path("tags", TagViewSet.as_view({"get": "list", "post": "create"})),
    path("tags/<int:tag_id>", TagViewSet.as_view({"put": "update", "delete": "destroy"})),
]
