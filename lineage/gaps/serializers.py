"""The JSON of an answer's gaps."""

from typing import Any

from rest_framework import serializers

from catalog.gaps import Cause
from lineage.serializers import ALL_ROWS, AsIsSerializer, BaseSerializer, EntitySerializer


class GapProcessSerializer(AsIsSerializer, EntitySerializer):
    """The script, routine or job in which a gap lies."""


class GapSerializer(AsIsSerializer):
    """Something that a reader met and could not follow."""

    file = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    reason = serializers.CharField()
    process = GapProcessSerializer()
    cause = serializers.ChoiceField([cause.value for cause in Cause])
    key = serializers.CharField(help_text="With its process, this identifies the gap.")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        gap = super().to_representation(instance)
        gap["process"] = self.fields["process"].to_representation(instance.process)
        return gap


class _GapList(serializers.ListSerializer[Any]):
    """The gaps of one answer. A route sets `gap_page`, since there may be very many."""

    def to_representation(self, data: Any) -> list[Any]:
        return super().to_representation(data[self.context.get("gap_page", ALL_ROWS)])


class GapCountsSerializer(BaseSerializer):
    total = serializers.IntegerField(help_text="The number of `gaps` on all pages.")
    hidden = serializers.IntegerField(help_text="More gaps, in what the caller may not see.")
    accepted = serializers.IntegerField(help_text="More gaps, which a steward has accepted.")
    open_ended = serializers.IntegerField(
        help_text="Gaps anywhere that could be about anything, such as SQL from outside."
    )


class WithGapsSerializer(BaseSerializer):
    # For an answer that has `gaps`, a `catalog.read.gaps.answers.Gaps`.
    gaps = _GapList(child=GapSerializer(), source="gaps.rows")
    gap_counts = GapCountsSerializer(source="gaps")
