"""The JSON of a list of runs, which a route and a command share."""

from typing import Any

from rest_framework import serializers

from catalog.vocabulary import RunState
from lineage.serializers import (
    BaseSerializer,
    EntitySerializer,
    ExactTimeField,
    HiddenCountField,
    PagedList,
    VisibleRowsSerializer,
)


class RunTagSerializer(BaseSerializer):
    key = serializers.CharField()
    value = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]


class VolumeSerializer(BaseSerializer):
    at = ExactTimeField()
    rows = serializers.IntegerField(allow_null=True)
    bytes = serializers.IntegerField(allow_null=True)
    files = serializers.IntegerField(allow_null=True)


class ColumnMetricsSerializer(BaseSerializer):
    column = serializers.CharField()
    count = serializers.IntegerField(allow_null=True)
    nulls = serializers.IntegerField(allow_null=True)
    distinct = serializers.IntegerField(allow_null=True)
    min = serializers.FloatField(allow_null=True)
    max = serializers.FloatField(allow_null=True)
    sum = serializers.FloatField(allow_null=True)
    quantiles = serializers.DictField(child=serializers.FloatField())


class MetricsSerializer(VolumeSerializer):
    columns = ColumnMetricsSerializer(many=True)


class AssertionSerializer(BaseSerializer):
    """The test's own words are empty if its job's code is hidden from you."""

    at = ExactTimeField()
    assertion = serializers.CharField()
    column = serializers.CharField()
    result = serializers.CharField(help_text="passed, failed, error, skipped or unknown.")
    severity = serializers.CharField()
    name = serializers.CharField()
    expected = serializers.CharField()
    actual = serializers.CharField()


class DatasetFiguresSerializer(BaseSerializer):
    dataset = EntitySerializer()
    read = VolumeSerializer(allow_null=True)
    written = VolumeSerializer(allow_null=True)
    measured = MetricsSerializer(allow_null=True)
    assertions = AssertionSerializer(many=True)


class RunSerializer(BaseSerializer):
    run = serializers.CharField(source="key")
    job = EntitySerializer()
    state = serializers.ChoiceField(RunState.words())
    started_at = ExactTimeField()
    ended_at = ExactTimeField(allow_null=True)
    error = serializers.CharField()
    error_hidden = serializers.BooleanField(
        source="is_error_hidden", required=False, help_text="Only if the error is hidden from you."
    )
    access = serializers.CharField(help_text="What it did with the dataset.")
    parent_run = serializers.CharField()
    code_version = serializers.CharField()
    tags = RunTagSerializer(source="tags.rows", many=True)
    hidden_tags = HiddenCountField(source="tags.hidden")
    figures = DatasetFiguresSerializer(
        source="figures.rows", many=True, help_text="Of each dataset, or of the one asked about."
    )
    hidden_figures = HiddenCountField(source="figures.hidden")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        data = super().to_representation(instance)
        if not data["error_hidden"]:
            del data["error_hidden"]
        return data


class RunListSerializer(VisibleRowsSerializer):
    results = PagedList(child=RunSerializer(), source="rows")
