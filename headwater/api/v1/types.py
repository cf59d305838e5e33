"""Entity types and custom attributes."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog.models import AttributeDefinition, EntityType
from catalog.read.types import known_type, type_counts
from catalog.types.tree import TypeTree
from catalog.vocabulary import Role
from catalog.write.custom_attributes import custom_attributes, define_custom, delete_custom
from catalog.write.types import TypeDraft, define_type, delete_type, extend_table_model
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import AdminsWrite
from headwater.api.serializers import READ_ERRORS, WRITE_ERRORS, list_of, validated
from lineage.serializers import BaseSerializer


class Described(BaseSerializer):
    name = serializers.CharField()
    label = serializers.CharField(default="", allow_blank=True)  # type: ignore[assignment]
    description = serializers.CharField(default="", allow_blank=True)


class Attribute(Described):
    kind = serializers.ChoiceField(AttributeDefinition.Kind.values, default="string")
    required = serializers.BooleanField(default=False)  # type: ignore[assignment]
    options = serializers.ListField(child=serializers.CharField(), default=list)
    shown = serializers.BooleanField(default=True)
    filterable = serializers.BooleanField(default=False)


class CustomAttribute(Attribute):
    id = serializers.IntegerField(read_only=True)
    filterable = serializers.BooleanField(
        default=None, allow_null=True, help_text="By default, if it is an enum."
    )
    types = serializers.ListField(
        child=serializers.CharField(), help_text="Their subtypes have it too."
    )


class Type(Described):
    id = serializers.IntegerField(read_only=True)
    role = serializers.ChoiceField(Role.words(), default=None, allow_null=True)
    supertypes = serializers.ListField(child=serializers.CharField(), default=list)
    attributes = Attribute(many=True, default=list)
    origin = serializers.CharField(read_only=True)
    entities = serializers.IntegerField(read_only=True)


class NewType(Type):
    extends_table_model = serializers.BooleanField(
        default=False, help_text="Makes NAME Database, NAME Table and NAME Column."
    )


def _types_as_json(request: Request) -> dict[int, dict[str, Any]]:
    tree = TypeTree()
    counts = type_counts(view_of(request), tree)
    return {
        type_id: {
            "id": type_id,
            **Described(stored).data,
            "role": Role(stored.role).word,
            "supertypes": [tree.by_id[above].name for above in tree.supertypes(type_id)],
            "attributes": [
                Attribute(d).data for d in tree.own_attributes.get(type_id, ()) if not d.is_custom
            ],
            "origin": stored.origin,
            "entities": counts[type_id],
        }
        for type_id, stored in tree.by_id.items()
        if type_id in counts
    }


def _draft(given: dict[str, Any]) -> TypeDraft:
    attributes = [AttributeDefinition(**fields) for fields in given["attributes"]]
    role = Role.from_word(given["role"]) if given["role"] else None
    return TypeDraft(
        given["name"], role, given["supertypes"], attributes, given["label"], given["description"]
    )


class TypesView(APIView):
    permission_classes = (AdminsWrite,)

    @extend_schema(operation_id="types_list", responses={200: list_of(Type), **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """Every type, with the attributes that it does not inherit."""
        return Response({"results": list(_types_as_json(request).values())})

    @extend_schema(request=NewType, responses={201: Type, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Define a type."""
        given = validated(NewType, request.data)
        make = extend_table_model if given["extends_table_model"] else define_type
        made = make(_draft(given), editor_of(request))
        return Response(_types_as_json(request)[made.pk], status=201)


class TypeView(APIView):
    permission_classes = (AdminsWrite,)

    @extend_schema(responses={200: Type, **READ_ERRORS})
    def get(self, request: Request, type_id: int) -> Response:
        """One type."""
        return Response(
            _types_as_json(request)[known_type(view_of(request), TypeTree(), type_id).pk]
        )

    @extend_schema(request=Type, responses={200: Type, **WRITE_ERRORS})
    def put(self, request: Request, type_id: int) -> Response:
        """Replace its definition. That is refused if a stored entity would no longer fit."""
        stored = get_object_or_404(EntityType, pk=type_id)
        define_type(_draft(validated(Type, request.data)), editor_of(request), stored)
        return Response(_types_as_json(request)[type_id])

    @extend_schema(responses={204: None, **WRITE_ERRORS})
    def delete(self, request: Request, type_id: int) -> Response:
        """Delete a type that no entity has."""
        delete_type(get_object_or_404(EntityType, pk=type_id), editor_of(request))
        return Response(status=204)


def _custom_as_json(definition: AttributeDefinition) -> dict[str, Any]:
    return {
        "id": definition.pk,
        **Attribute(definition).data,
        "types": [t.name for t in definition.types.all()],
    }


def _saved_custom(request: Request, attribute_id: int | None) -> dict[str, Any]:
    given = validated(CustomAttribute, request.data)
    types = given.pop("types")
    if given["filterable"] is None:
        given["filterable"] = given["kind"] == AttributeDefinition.Kind.ENUM
    return _custom_as_json(
        define_custom(AttributeDefinition(pk=attribute_id, **given), types, editor_of(request))
    )


class AttributesView(APIView):
    permission_classes = (AdminsWrite,)

    @extend_schema(responses={200: list_of(CustomAttribute), **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """Every custom attribute. Set a value with PATCH on an entity."""
        return Response({"results": list(map(_custom_as_json, custom_attributes()))})

    @extend_schema(request=CustomAttribute, responses={201: CustomAttribute, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Define one, of the kind enum, text or link."""
        return Response(_saved_custom(request, None), status=201)


class AttributeView(APIView):
    permission_classes = (AdminsWrite,)

    @extend_schema(request=CustomAttribute, responses={200: CustomAttribute, **WRITE_ERRORS})
    def put(self, request: Request, attribute_id: int) -> Response:
        """Replace its definition."""
        return Response(
            _saved_custom(request, get_object_or_404(custom_attributes(), pk=attribute_id).pk)
        )

    @extend_schema(responses={204: None, **WRITE_ERRORS})
    def delete(self, request: Request, attribute_id: int) -> Response:
        """Delete it. Its values stay, as plain properties."""
        delete_custom(get_object_or_404(custom_attributes(), pk=attribute_id), editor_of(request))
        return Response(status=204)


urlpatterns = [
    path("types", TypesView.as_view()),
    path("types/<int:type_id>", TypeView.as_view()),
    path("attributes", AttributesView.as_view()),
    path("attributes/<int:attribute_id>", AttributeView.as_view()),
]
