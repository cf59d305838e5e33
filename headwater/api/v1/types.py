"""The routes of entity types and of custom attributes."""

from typing import Any, ClassVar

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.models import AttributeDefinition, EntityType
from catalog.read.types import TypeNames, describe_type, describe_types
from catalog.types.attributes import Kind
from catalog.types.tree import TypeTree
from catalog.vocabulary import Role
from catalog.write.custom_attributes import (
    custom_attributes,
    define_custom_attribute,
    remove_custom_attribute,
)
from catalog.write.types import TypeDraft, define_type, delete_type, extend_table_model
from headwater.api.base import BaseViewSet
from headwater.api.pagination import OptionalPagination
from headwater.api.permissions import AdminsWrite
from headwater.api.serializers import READ_ERRORS, WRITE_ERRORS
from lineage.serializers import BaseSerializer


class TypeNamesField(serializers.ListField):
    """The types that a row applies to, by name. Its view puts `type_names` in the context."""

    child = serializers.CharField()

    def to_representation(self, data: Any) -> list[Any]:
        type_names: TypeNames = self.context["type_names"]
        return type_names.of(data.all())


class AttributeSerializer(serializers.ModelSerializer[AttributeDefinition]):
    options = serializers.ListField(child=serializers.CharField(), default=list)

    class Meta:
        model = AttributeDefinition
        fields: tuple[str, ...] = (
            "name",
            "label",
            "description",
            "kind",
            "required",
            "options",
            "shown",
            "filterable",
        )
        # PUT resets what it leaves out, and the catalog checks the lengths.
        extra_kwargs: ClassVar = {
            "name": {"max_length": None},
            "label": {"max_length": None, "default": ""},
            "description": {"default": ""},
            "kind": {"default": Kind.STRING.value},
            "required": {"default": False},
            "shown": {"default": True},
            "filterable": {"default": False},
        }


class CustomAttributeSerializer(AttributeSerializer):
    filterable = serializers.BooleanField(
        default=None, allow_null=True, help_text="By default, if it is an enum."
    )
    types = TypeNamesField(help_text="Their subtypes have it too.")

    class Meta(AttributeSerializer.Meta):
        fields = ("id", *AttributeSerializer.Meta.fields, "types")


class TypeSerializer(BaseSerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    label = serializers.CharField(default="", allow_blank=True)  # type: ignore[assignment]
    description = serializers.CharField(default="", allow_blank=True)
    role = serializers.ChoiceField(Role.words(), default=None, allow_null=True)
    supertypes = serializers.ListField(child=serializers.CharField(), default=list)
    attributes = AttributeSerializer(many=True, default=list)
    origin = serializers.CharField(read_only=True)
    entities = serializers.IntegerField(read_only=True)


class NewTypeSerializer(TypeSerializer):
    extends_table_model = serializers.BooleanField(
        default=False, help_text="Makes NAME Database, NAME Table and NAME Column."
    )


class TypeViewSet(BaseViewSet):
    permission_classes = (AdminsWrite,)
    pagination_class = OptionalPagination
    serializer_class = TypeSerializer

    @extend_schema(
        operation_id="types_list", responses={200: TypeSerializer(many=True), **READ_ERRORS}
    )
    def list(self, request: Request) -> Response:
        """Every type, with the attributes that it does not inherit."""
        types = describe_types(self.reader, TypeTree())
        return self.respond_with_page(TypeSerializer, [*types.values()])

    @extend_schema(request=NewTypeSerializer, responses={201: TypeSerializer, **WRITE_ERRORS})
    def create(self, request: Request) -> Response:
        """Define a type."""
        given = self.body(NewTypeSerializer)
        define = extend_table_model if given["extends_table_model"] else define_type
        made = define(_draft_from(given), self.editor)
        return self._respond_with_type(made.pk, status=201)

    @extend_schema(responses={200: TypeSerializer, **READ_ERRORS})
    def retrieve(self, request: Request, type_id: int) -> Response:
        """One type."""
        return self._respond_with_type(type_id)

    @extend_schema(responses={200: TypeSerializer, **WRITE_ERRORS})
    def update(self, request: Request, type_id: int) -> Response:
        """Replace its definition. That is refused if a stored entity would no longer fit."""
        stored = get_object_or_404(EntityType, pk=type_id)
        define_type(_draft_from(self.body(TypeSerializer)), self.editor, stored)
        return self._respond_with_type(type_id)

    @extend_schema(responses={204: None, **WRITE_ERRORS})
    def destroy(self, request: Request, type_id: int) -> Response:
        """Delete a type that no entity has."""
        delete_type(get_object_or_404(EntityType, pk=type_id), self.editor)
        return Response(status=204)

    def _respond_with_type(self, type_id: int, status: int = 200) -> Response:
        described = describe_type(self.reader, TypeTree(), type_id)
        return self.respond(TypeSerializer, described, status=status)


def _draft_from(given: dict[str, Any]) -> TypeDraft:
    return TypeDraft(
        name=given["name"],
        role=Role.from_word(given["role"]) if given["role"] else None,
        supertypes=given["supertypes"],
        attributes=[AttributeDefinition(**fields) for fields in given["attributes"]],
        label=given["label"],
        description=given["description"],
    )


class DefinitionViewSet(
    mixins.ListModelMixin, mixins.CreateModelMixin, mixins.UpdateModelMixin, BaseViewSet
):
    """The routes of rows that have a `TypeNamesField`: tags, and custom attributes."""

    pagination_class = OptionalPagination

    def get_serializer_context(self) -> dict[str, Any]:
        context = dict(super().get_serializer_context())
        if not getattr(self, "swagger_fake_view", False):
            context["type_names"] = TypeNames(self.reader)
        return context


@extend_schema_view(
    list=extend_schema(
        operation_id="api_v1_attributes_retrieve",
        description="Every custom attribute. Set a value with PATCH on an entity.",
        responses={200: CustomAttributeSerializer(many=True), **READ_ERRORS},
    ),
    create=extend_schema(
        description="Define one, of the kind enum, text or link.",
        responses={201: CustomAttributeSerializer, **WRITE_ERRORS},
    ),
    update=extend_schema(
        description="Replace its definition.",
        responses={200: CustomAttributeSerializer, **WRITE_ERRORS},
    ),
    destroy=extend_schema(
        description="Delete it. Its values stay, as plain properties.",
        responses={204: None, **WRITE_ERRORS},
    ),
)
class CustomAttributeViewSet(mixins.DestroyModelMixin, DefinitionViewSet):
    permission_classes = (AdminsWrite,)
    serializer_class = CustomAttributeSerializer
    lookup_url_kwarg = "attribute_id"

    def get_queryset(self) -> QuerySet[AttributeDefinition]:
        return custom_attributes()

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.instance = self._define(serializer.validated_data, None)

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.instance = self._define(serializer.validated_data, self.kwargs["attribute_id"])

    def perform_destroy(self, instance: AttributeDefinition) -> None:
        remove_custom_attribute(instance, self.editor)

    def _define(self, given: dict[str, Any], attribute_id: int | None) -> AttributeDefinition:
        fields = dict(given)
        type_names = fields.pop("types")
        if fields["filterable"] is None:
            fields["filterable"] = fields["kind"] == Kind.ENUM
        return define_custom_attribute(
            AttributeDefinition(pk=attribute_id, **fields), type_names, self.editor
        )


urlpatterns = [
    path("types", TypeViewSet.as_view({"get": "list", "post": "create"})),
    path(
        "types/<int:type_id>",
        TypeViewSet.as_view({"get": "retrieve", "put": "update", "delete": "destroy"}),
    ),
    path("attributes", CustomAttributeViewSet.as_view({"get": "list", "post": "create"})),
    path(
        "attributes/<int:attribute_id>",
        CustomAttributeViewSet.as_view({"put": "update", "delete": "destroy"}),
    ),
]
