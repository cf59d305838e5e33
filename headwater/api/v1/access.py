"""Grants and storage units."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.permissions import IsAdminUser
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.access.models import Grant
from catalog.models import StorageUnit
from catalog.read.grants import describe_grants, grant_target_named, holder_named
from catalog.read.storage_units import list_storage_units
from catalog.write.grants import add_grant, revoke_grants
from catalog.write.storage_units import delete_storage_unit, save_storage_unit
from headwater.api.base import BaseViewSet, routes
from headwater.api.pagination import OptionalPagination
from headwater.api.permissions import AdminsWrite
from headwater.api.serializers import ADMIN_ERRORS, READ_ERRORS, WRITE_ERRORS, name_field
from lineage.serializers import BaseSerializer, EntitySerializer


class NewGrantSerializer(BaseSerializer):
    holder = serializers.CharField(help_text="A user or a group.")
    path = name_field(help_text="An entity, a storage unit's name, or a security path.")


class GrantSerializer(BaseSerializer):
    id = serializers.IntegerField()
    holder = serializers.CharField()
    is_group = serializers.BooleanField(source="is_to_group")
    entity = EntitySerializer(allow_null=True)
    storage_unit = serializers.CharField(allow_null=True)
    security_path = serializers.CharField()


class StorageUnitSerializer(BaseSerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    description = serializers.CharField(default="", allow_blank=True)
    providers = serializers.ListField(
        child=name_field(), source="provider_names", default=list, help_text="These move into it."
    )
    security_path = serializers.CharField(source="id", read_only=True)


class GrantViewSet(BaseViewSet):
    permission_classes = (IsAdminUser,)
    pagination_class = OptionalPagination
    queryset = Grant.objects.all()

    @extend_schema(responses={200: GrantSerializer(many=True), **ADMIN_ERRORS})
    def list(self, request: Request) -> Response:
        """Every grant."""
        return self.respond_with_page(GrantSerializer, describe_grants(self.get_queryset()))

    @extend_schema(request=NewGrantSerializer, responses={201: GrantSerializer, **ADMIN_ERRORS})
    def create(self, request: Request) -> Response:
        """Let someone see this and all below it, and from now on only what is granted."""
        given = self.body(NewGrantSerializer)
        holder = holder_named(given["holder"])
        target = grant_target_named(self.reader, given["path"])
        grant = add_grant(holder, target, by=self.editor.name)
        return self.respond(GrantSerializer, grant, status=201)

    @extend_schema(responses={204: None, **ADMIN_ERRORS})
    def destroy(self, request: Request, pk: int) -> Response:
        """Take a grant away."""
        revoke_grants(self.get_queryset().filter(pk=pk), by=self.editor.name)
        return Response(status=204)


class StorageUnitViewSet(mixins.DestroyModelMixin, BaseViewSet):
    permission_classes = (AdminsWrite,)
    pagination_class = OptionalPagination
    queryset = StorageUnit.objects.all()
    serializer_class = StorageUnitSerializer

    @extend_schema(responses={200: StorageUnitSerializer(many=True), **READ_ERRORS})
    def list(self, request: Request) -> Response:
        """The storage units, with their providers."""
        return self.respond_with_page(StorageUnitSerializer, list_storage_units(self.reader))

    @extend_schema(responses={201: StorageUnitSerializer, **WRITE_ERRORS})
    def create(self, request: Request) -> Response:
        """Add one."""
        return self._save(StorageUnit(), status=201)

    @extend_schema(responses={200: StorageUnitSerializer, **WRITE_ERRORS})
    def update(self, request: Request, pk: int) -> Response:
        """Change it, or move providers into it."""
        return self._save(self.get_object(), status=200)

    @extend_schema(responses={204: None, **WRITE_ERRORS})
    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Delete an empty one, with its grants."""
        return super().destroy(request, *args, **kwargs)

    def perform_destroy(self, instance: StorageUnit) -> None:
        delete_storage_unit(self.reader, instance, self.editor)

    def _save(self, unit: StorageUnit, *, status: int) -> Response:
        given = self.body(StorageUnitSerializer)
        unit.name = given["name"]
        unit.description = given["description"]
        providers = [self.reader.provider_named(name) for name in given["provider_names"]]
        save_storage_unit(unit, self.reader.describe(providers), self.editor)
        saved = next(info for info in list_storage_units(self.reader) if info.id == unit.pk)
        return self.respond(StorageUnitSerializer, saved, status=status)


urlpatterns = routes({"storage-units": StorageUnitViewSet, "grants": GrantViewSet})
