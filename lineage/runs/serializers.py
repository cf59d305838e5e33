"""The JSON of a list of runs, which a route and a command share."""

from typing import Any

from rest_framework import serializers
from rest_framework.fields import SkipField

from catalog.vocabulary import RunState
from lineage.serializers import BaseSerializer, EntitySerializer, PagedList


class ExactTimeField(serializers.DateTimeField):
    """A time with its fraction of a second, such as 2030-03-31T12:00:00.250000+00:00."""

    def to_representation(self, value: Any) -> str:
        return str(value.isoformat())


class HiddenCountField(serializers.IntegerField):
    """How many rows are hidden from the user. It is left out when there are none."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("help_text", "How many more are hidden from you, if any are.")
        super().__init__(required=False, **options)

    def get_attribute(self, instance: Any) -> Any:
        if count := super().get_attribute(instance):
            return count
        raise SkipField


class VisibleRowsSerializer(BaseSerializer):
    """For `VisibleRows`. A subclass adds `results`, a `PagedList` whose source is `rows`."""

    total = serializers.IntegerField(help_text="The number of results on all pages.")
    hidden = HiddenCountField()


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
