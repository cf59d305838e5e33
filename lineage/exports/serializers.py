"""The JSON of an export's result."""

from rest_framework import serializers

from lineage.serializers import BaseSerializer


class ExportResultSerializer(BaseSerializer):
    revision = serializers.IntegerField()
    entities = serializers.IntegerField()
    edges = serializers.IntegerField()
    edges_left_out = serializers.IntegerField(
        help_text="Those whose other end is in another provider, or is hidden from the caller."
    )
