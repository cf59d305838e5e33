"""Grants and storage units."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog import models
from catalog.access import grants, storage
from catalog.access.models import Grant as StoredGrant
from catalog.entities.describe import describe
from catalog.entities.naming import provider_named
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import AdminsWrite, AdminView
from headwater.api.v1.shapes import (
    ADMIN_REFUSALS,
    CURATION_REFUSALS,
    REFUSALS,
    Entity,
    Shape,
    list_of,
    name_field,
)


class NewGrant(Shape):
    holder = serializers.CharField(help_text="A user or a group.")
    path = name_field(help_text="An entity, a storage unit's name, or a security path.")


class Grant(Shape):
    id = serializers.IntegerField()
    holder = serializers.CharField()
    is_group = serializers.BooleanField()
    entity = Entity(allow_null=True)
    storage_unit = serializers.CharField(allow_null=True)
    security_path = serializers.CharField()


class StorageUnit(Shape):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    description = serializers.CharField(default="", allow_blank=True)
    providers = serializers.ListField(
        child=name_field(), default=list, help_text="These move into it."
    )
    security_path = serializers.CharField(read_only=True)


class GrantsView(AdminView):
    @extend_schema(responses={200: list_of(Grant), **ADMIN_REFUSALS})
    def get(self, request: Request) -> Response:
        """Every grant."""
        found = grants.describe_grants(StoredGrant.objects.all())
        return Response({"results": [grant.as_json() for grant in found]})

    @extend_schema(request=NewGrant, responses={201: Grant, **ADMIN_REFUSALS})
    def post(self, request: Request) -> Response:
        """Let someone see this and all below it, and from now on only what is granted."""
        given = NewGrant.of_data(request.data)
        holder, place = (
            grants.holder_named(given["holder"]),
            grants.place_named(view_of(request), given["path"]),
        )
        return Response(grants.grant(holder, place, by=str(request.user)).as_json(), status=201)


class GrantView(AdminView):
    @extend_schema(responses={204: None, **ADMIN_REFUSALS})
    def delete(self, request: Request, grant_id: int) -> Response:
        """Take a grant away."""
        grants.revoke(StoredGrant.objects.filter(pk=grant_id), by=str(request.user))
        return Response(status=204)


def _units(request: Request) -> dict[int, dict[str, Any]]:
    return {
        unit.pk: {
            "id": unit.pk,
            "name": unit.name,
            "description": unit.description,
            "providers": [provider.name for provider in providers],
            "security_path": str(unit.pk),
        }
        for unit, providers in storage.units_in(view_of(request))
    }


def _saved(request: Request, unit: models.StorageUnit) -> dict[str, Any]:
    given, view = StorageUnit.of_data(request.data), view_of(request)
    unit.name, unit.description = given["name"], given["description"]
    providers = describe(view, [provider_named(view, name) for name in given["providers"]])
    storage.save_unit(unit, providers, editor_of(request))
    return _units(request)[unit.pk]


class UnitsView(APIView):
    permission_classes = (AdminsWrite,)

    @extend_schema(responses={200: list_of(StorageUnit), **REFUSALS})
    def get(self, request: Request) -> Response:
        """The storage units, with their providers."""
        return Response({"results": list(_units(request).values())})

    @extend_schema(request=StorageUnit, responses={201: StorageUnit, **CURATION_REFUSALS})
    def post(self, request: Request) -> Response:
        """Add one."""
        return Response(_saved(request, models.StorageUnit()), status=201)


class UnitView(AdminView):
    @extend_schema(request=StorageUnit, responses={200: StorageUnit, **CURATION_REFUSALS})
    def put(self, request: Request, unit_id: int) -> Response:
        """Change it, or move providers into it."""
        return Response(_saved(request, get_object_or_404(models.StorageUnit, pk=unit_id)))

    @extend_schema(responses={204: None, **CURATION_REFUSALS})
    def delete(self, request: Request, unit_id: int) -> Response:
        """Delete an empty one, with its grants."""
        unit = get_object_or_404(models.StorageUnit, pk=unit_id)
        storage.delete_unit(view_of(request), unit, editor_of(request))
        return Response(status=204)
