"""The JSON of a check's result, for the route, the command and the page."""

from rest_framework import serializers

from lineage.check.results import VERDICTS
from lineage.impact.serializers import ImpactRowSerializer
from lineage.serializers import BaseSerializer, EntityRowSerializer, EntitySerializer


class BreakageSerializer(EntityRowSerializer):
    """A dataset or a script that a change breaks."""

    why = serializers.CharField()
    owners = serializers.ListField(child=serializers.CharField())
    tags = serializers.ListField(child=serializers.CharField())


class SchemaChangeSerializer(BaseSerializer):
    statement = serializers.CharField()
    file = serializers.CharField()
    line = serializers.IntegerField()
    action = serializers.CharField(help_text="drop, rename, change type or unknown.")
    verdict = serializers.ChoiceField(VERDICTS)
    reasons = serializers.ListField(child=serializers.CharField(), help_text="What is not known.")
    entity = EntitySerializer(allow_null=True)
    owners = serializers.ListField(child=serializers.CharField())
    tags = serializers.ListField(child=serializers.CharField())
    breaks = BreakageSerializer(many=True)
    hidden_breaks = serializers.IntegerField()
    affected = ImpactRowSerializer(many=True)
    hidden = serializers.IntegerField()


class CheckSerializer(BaseSerializer):
    verdict = serializers.ChoiceField(VERDICTS)
    revision = serializers.IntegerField()
    changes = SchemaChangeSerializer(many=True)
