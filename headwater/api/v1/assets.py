"""Delivered files."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from catalog import limits
from catalog.models import Asset as StoredAsset
from catalog.read.reader import CatalogReader
from headwater.api.authentication import editor_of, view_of
from headwater.api.pagination import PageQuery, page_in
from headwater.api.permissions import OwnersWrite
from headwater.api.serializers import (
    READ_ERRORS,
    WRITE_ERRORS,
    OfDataset,
    validated,
    validated_query,
)
from lineage.lake import assets
from lineage.lake.drops import DatasetAssets, asset_json
from lineage.serializers import BaseSerializer, EntitySerializer


def _amount() -> serializers.IntegerField:
    return serializers.IntegerField(
        required=False, allow_null=True, min_value=0, max_value=limits.ASSET_SIZE
    )


class AssetPart(BaseSerializer):
    name = serializers.CharField()
    byte_size = _amount()


class AssetState(BaseSerializer):
    status = serializers.CharField(required=False, help_text=", ".join(StoredAsset.Status.labels))
    source_path = serializers.CharField(required=False, allow_blank=True, max_length=2_000)
    notes = serializers.CharField(required=False, allow_blank=True)
    byte_size = _amount()
    rows = _amount()
    validation_errors = _amount()
    is_encrypted = serializers.BooleanField(required=False)
    parts = AssetPart(many=True, required=False, help_text="They are added to those that it has.")

    def validate_status(self, word: str) -> int:
        return assets.status_named(word)

    def validate_parts(self, parts: list[dict[str, Any]]) -> dict[str, int | None]:
        return {part["name"]: part.get("byte_size") for part in parts}


class NewAsset(AssetState):
    name = serializers.CharField(help_text="The file's name, or its path.", max_length=2_000)
    date = serializers.DateField(required=False, help_text="Else the pattern's groups give it.")


class Asset(NewAsset):
    id = serializers.IntegerField()
    entity = EntitySerializer()
    status_id = serializers.IntegerField()
    updated_at = serializers.DateTimeField()


class Drop(BaseSerializer):
    date = serializers.DateField()
    files = serializers.IntegerField()
    expected = serializers.IntegerField()
    complete = serializers.BooleanField()


class AssetPage(BaseSerializer):
    total = serializers.IntegerField()
    results = Asset(many=True)
    drops = Drop(many=True, help_text="Of the days on this page.")


class AssetsQuery(OfDataset, PageQuery):
    date = serializers.DateField(required=False)
    updated_since = serializers.DateTimeField(required=False)


def _shown(reader: CatalogReader, asset: StoredAsset) -> dict[str, Any]:
    return asset_json(asset, reader.describe_one(assets.dataset_of(reader, asset)))


class AssetsView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(
        operation_id="assets_list",
        parameters=[AssetsQuery],
        responses={200: AssetPage, **READ_ERRORS},
    )
    def get(self, request: Request) -> Response:
        """A dataset's delivered files, newest first."""
        query, reader = validated_query(AssetsQuery, request), view_of(request)
        found = DatasetAssets(reader, reader.resolve(query["entity"]))
        return Response(
            found.as_json(page_in(query), query.get("date"), query.get("updated_since"))
        )

    @extend_schema(request=NewAsset, responses={201: Asset, **WRITE_ERRORS})
    def post(self, request: Request) -> Response:
        """Register a file. Its name and date find its dataset. Sending it again updates it."""
        given, reader = validated(NewAsset, request.data), view_of(request)
        name, day = given.pop("name"), given.pop("date", None)
        return Response(
            _shown(reader, assets.register(reader, name, day, given, editor_of(request))), 201
        )


class AssetView(APIView):
    permission_classes = (OwnersWrite,)

    @extend_schema(responses={200: Asset, **READ_ERRORS})
    def get(self, request: Request, asset_id: int) -> Response:
        """One asset, with its parts."""
        return Response(_shown(reader := view_of(request), assets.asset_in(reader, asset_id)))

    @extend_schema(request=AssetState, responses={200: Asset, **WRITE_ERRORS})
    def patch(self, request: Request, asset_id: int) -> Response:
        """Change its status, sizes or notes, or add parts."""
        given, reader = validated(AssetState, request.data), view_of(request)
        return Response(_shown(reader, assets.update(reader, asset_id, given, editor_of(request))))

    @extend_schema(responses={204: None, **WRITE_ERRORS})
    def delete(self, request: Request, asset_id: int) -> Response:
        """Forget one that was registered by mistake."""
        assets.remove(view_of(request), asset_id, editor_of(request))
        return Response(status=204)


urlpatterns = [
    path("assets", AssetsView.as_view()),
    path("assets/<int:asset_id>", AssetView.as_view()),
]
