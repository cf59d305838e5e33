"""The JSON of a check's result, for the route, the command and the page."""

from rest_framework import serializers

from lineage.check.results import VERDICTS
from lineage.gaps.serializers import WithGapsSerializer
from lineage.impact.serializers import ImpactRowSerializer
from lineage.serializers import BaseSerializer, EntityRowSerializer, EntitySerializer


class BreakageSerializer(EntityRowSerializer):
    """A dataset, a script or a routine that a change breaks."""

    why = serializers.CharField()
    line = serializers.IntegerField(allow_null=True, help_text="In its file, if that is known.")
    owners = serializers.ListField(child=serializers.CharField())
    tags = serializers.ListField(child=serializers.CharField())


class SchemaChangeSerializer(WithGapsSerializer):
    statement = serializers.CharField()
    file = serializers.CharField()
    line = serializers.IntegerField()
    action = serializers.CharField(help_text="Such as drop, rename, change type, add or unknown.")
    verdict = serializers.ChoiceField(VERDICTS)
    reasons = serializers.ListField(child=serializers.CharField(), help_text="For the verdict.")
    entity = EntitySerializer(allow_null=True)
    owners = serializers.ListField(child=serializers.CharField())
    tags = serializers.ListField(child=serializers.CharField())
    breaks = BreakageSerializer(many=True)
    hidden_breaks = serializers.IntegerField()
    affected = ImpactRowSerializer(many=True)
    hidden = serializers.IntegerField()


class CheckSerializer(BaseSerializer):
    verdict = serializers.ChoiceField(VERDICTS)
    reason = serializers.CharField()
    revision = serializers.IntegerField()
    changes = SchemaChangeSerializer(many=True)
