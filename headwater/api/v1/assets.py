"""The delivered files of lake datasets."""

from typing import Any, ClassVar

from drf_spectacular.utils import extend_schema, extend_schema_serializer, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.models import Asset
from headwater.api.base import BaseViewSet, routes
from headwater.api.pagination import PageQuery
from headwater.api.permissions import OwnersWrite
from headwater.api.serializers import READ_ERRORS, WRITE_ERRORS, OfDataset
from lineage.lake import assets
from lineage.lake.deliveries import Deliveries
from lineage.lake.serializers import (
    AMOUNT_LIMITS,
    AssetPartSerializer,
    AssetSerializer,
    DeliveriesSerializer,
)


class AssetsQuery(OfDataset, PageQuery):
    date = serializers.DateField(required=False)
    updated_since = serializers.DateTimeField(required=False)


class AssetChangeSerializer(serializers.ModelSerializer[Asset]):
    status = serializers.CharField(required=False, help_text=", ".join(Asset.Status.labels))
    parts = AssetPartSerializer(
        many=True, required=False, help_text="They are added to those that it has."
    )

    class Meta:
        model = Asset
        fields: tuple[str, ...] = (
            "status",
            "source_path",
            "notes",
            "byte_size",
            "rows",
            "validation_errors",
            "is_encrypted",
            "parts",
        )
        extra_kwargs: ClassVar = {
            "source_path": {"max_length": 2_000},
            "byte_size": AMOUNT_LIMITS,
            "rows": AMOUNT_LIMITS,
            "validation_errors": AMOUNT_LIMITS,
        }

    def validate_status(self, word: str) -> int:
        return assets.parse_status(word)

    def validate_parts(self, parts: list[dict[str, Any]]) -> assets.PartSizes:
        return {part["name"]: part.get("byte_size") for part in parts}


class NewAssetSerializer(AssetChangeSerializer):
    name = serializers.CharField(help_text="The file's name, or its path.", max_length=2_000)
    date = serializers.DateField(required=False, help_text="Else the pattern's groups give it.")

    class Meta(AssetChangeSerializer.Meta):
        fields = (*AssetChangeSerializer.Meta.fields, "name", "date")


# Otherwise the schema would take the answer of a view set's `list` for an array.
extend_schema_serializer(many=False)(DeliveriesSerializer)


@extend_schema_view(
    retrieve=extend_schema(
        description="One asset, with its parts.", responses={200: AssetSerializer, **READ_ERRORS}
    ),
    destroy=extend_schema(
        description="Forget one that was registered by mistake.",
        responses={204: None, **WRITE_ERRORS},
    ),
)
class AssetViewSet(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, BaseViewSet):
    serializer_class = AssetSerializer
    permission_classes = (OwnersWrite,)
    lookup_url_kwarg = "asset_id"
    pagination_class = None  # the list's serializer pages it, since it adds the page's drops

    def get_object(self) -> Asset:
        return assets.get_asset(self.reader, self.kwargs["asset_id"])

    @extend_schema(
        operation_id="assets_list",
        parameters=[AssetsQuery],
        responses={200: DeliveriesSerializer, **READ_ERRORS},
    )
    def list(self, request: Request) -> Response:
        """A dataset's delivered files, newest first."""
        query = self.query(AssetsQuery)
        dataset = self.reader.resolve(query["entity"])
        deliveries = Deliveries(self.reader, dataset, query.get("date"), query.get("updated_since"))
        return self.respond(DeliveriesSerializer, deliveries, page=query)

    @extend_schema(request=NewAssetSerializer, responses={201: AssetSerializer, **WRITE_ERRORS})
    def create(self, request: Request) -> Response:
        """Register a file. Its name and date find its dataset. Sending it again updates it."""
        changes = self.body(NewAssetSerializer)
        name = changes.pop("name")
        day = changes.pop("date", None)
        asset = assets.register(self.reader, name, day, changes, self.editor)
        return self.respond(AssetSerializer, asset, status=201)

    @extend_schema(request=AssetChangeSerializer, responses={200: AssetSerializer, **WRITE_ERRORS})
    def partial_update(self, request: Request, asset_id: int) -> Response:
        """Change its status, sizes or notes, or add parts."""
        changes = self.body(AssetChangeSerializer)
        asset = assets.update(self.reader, asset_id, changes, self.editor)
        return self.respond(AssetSerializer, asset)

    def perform_destroy(self, instance: Asset) -> None:
        assets.remove(self.reader, instance.pk, self.editor)


urlpatterns = routes({"assets": AssetViewSet})
