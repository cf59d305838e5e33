"""The JSON of an import's result."""

from typing import Any

from rest_framework import serializers

from lineage.diff.serializers import PreviewSerializer
from lineage.history.serializers import CountsSerializer
from lineage.serializers import BaseSerializer, NewRevisionSerializer


class ProblemSerializer(BaseSerializer):
    file = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()


class ImportResultSerializer(NewRevisionSerializer):
    """What an import, an undo or the removal of a source did. Only a dry run has a `preview`."""

    entities = CountsSerializer(source="change.entities")
    edges = CountsSerializer(source="change.edges")
    problems = ProblemSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())
    preview = PreviewSerializer(required=False)

    def to_representation(self, instance: Any) -> dict[str, Any]:
        result = super().to_representation(instance)
        if result["preview"] is None:
            del result["preview"]
        return result
