"""The JSON of a list of runs, which a route and a command share."""

from typing import Any

from rest_framework import serializers

from catalog.vocabulary import RunState
from lineage.serializers import (
    BaseSerializer,
    EntitySerializer,
    ExactTimeField,
    PagedList,
    VisibleRowsSerializer,
)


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

    def to_representation(self, instance: Any) -> dict[str, Any]:
        data = super().to_representation(instance)
        if not data["error_hidden"]:
            del data["error_hidden"]
        return data


class RunListSerializer(VisibleRowsSerializer):
    results = PagedList(child=RunSerializer(), source="rows")
