"""Grants and storage units."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog import models
from catalog.access.models import Grant as StoredGrant
from catalog.read import grants, storage_units
from catalog.write.grants import add_grant, revoke_grants
from catalog.write.storage_units import delete_storage_unit, save_storage_unit
from headwater.api.authentication import editor_of, view_of
from headwater.api.permissions import AdminsWrite, AdminView
from headwater.api.serializers import (
    ADMIN_ERRORS,
    READ_ERRORS,
    WRITE_ERRORS,
    list_of,
    name_field,
    validated,
)
from lineage.serializers import BaseSerializer, EntitySerializer


class NewGrant(BaseSerializer):
    holder = serializers.CharField(help_text="A user or a group.")
    path = name_field(help_text="An entity, a storage unit's name, or a security path.")


class Grant(BaseSerializer):
    id = serializers.IntegerField()
    holder = serializers.CharField()
    is_group = serializers.BooleanField()
    entity = EntitySerializer(allow_null=True)
    storage_unit = serializers.CharField(allow_null=True)
    security_path = serializers.CharField()


class StorageUnit(BaseSerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    description = serializers.CharField(default="", allow_blank=True)
    providers = serializers.ListField(
        child=name_field(), default=list, help_text="These move into it."
    )
    security_path = serializers.CharField(read_only=True)


class GrantsView(AdminView):
    @extend_schema(responses={200: list_of(Grant), **ADMIN_ERRORS})
    def get(self, request: Request) -> Response:
        """Every grant."""
        found = grants.describe_grants(StoredGrant.objects.all())
        return Response({"results": [grant.as_json() for grant in found]})

    @extend_schema(request=NewGrant, responses={201: Grant, **ADMIN_ERRORS})
    def post(self, request: Request) -> Response:
        """Let someone see this and all below it, and from now on only what is granted."""
        given = validated(NewGrant, request.data)
        holder, place = (
            grants.holder_named(given["holder"]),
            grants.grant_target_named(view_of(request), given["path"]),
        )
        return Response(
            add_grant(holder, place, by=str(request.user)).as_json(),
            status=201,
        )


class GrantView(AdminView):
    @extend_schema(responses={204: None, **ADMIN_ERRORS})
    def delete(self, request: Request, grant_id: int) -> Response:
        """Take a grant away."""
        revoke_grants(StoredGrant.objects.filter(pk=grant_id), by=str(request.user))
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
        for unit, providers in storage_units.storage_units_in(view_of(request))
    }


def _saved(request: Request, unit: models.StorageUnit) -> dict[str, Any]:
    given, reader = validated(StorageUnit, request.data), view_of(request)
    unit.name, unit.description = given["name"], given["description"]
    providers = reader.describe([reader.provider_named(name) for name in given["providers"]])
    save_storage_unit(unit, providers, editor_of(request))
    return _units(request)[unit.pk]


class UnitsView(APIView):
    permission_classes = (AdminsWrite,)

    @extend_schema(responses={200: list_of(StorageUnit), **READ_ERRORS})
    def get(self, request: Request) -> Response:
        """The storage units, with their providers."""
        return Response({"results": list(_units(request).values())})

    @extend_schema(request=StorageUnit, responses={201: StorageUnit, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Add one."""
        return Response(_saved(request, models.StorageUnit()), status=201)


class UnitView(AdminView):
    @extend_schema(request=StorageUnit, responses={200: StorageUnit, **WRITE_ERRORS})
    def put(self, request: Request, unit_id: int) -> Response:
        """Change it, or move providers into it."""
        return Response(_saved(request, get_object_or_404(models.StorageUnit, pk=unit_id)))

    @extend_schema(responses={204: None, **WRITE_ERRORS})
    def delete(self, request: Request, unit_id: int) -> Response:
        """Delete an empty one, with its grants."""
        unit = get_object_or_404(models.StorageUnit, pk=unit_id)
        delete_storage_unit(view_of(request), unit, editor_of(request))
        return Response(status=204)


urlpatterns = [
    path("storage-units", UnitsView.as_view()),
    path("storage-units/<int:unit_id>", UnitView.as_view()),
    path("grants", GrantsView.as_view()),
    path("grants/<int:grant_id>", GrantView.as_view()),
]
