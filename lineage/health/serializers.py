"""The JSON of the health checks, and of the workers' status."""

from typing import Any

from rest_framework import serializers

from lineage.diff.serializers import GapInDetailSerializer
from lineage.jobs.models import Worker
from lineage.serializers import ALL_ROWS, BaseSerializer


class SubjectSerializer(BaseSerializer):
    path = serializers.CharField(source="entity.path")
    whole = serializers.BooleanField(source="is_whole", help_text="All below it is concerned too.")


class SubjectsSerializer(BaseSerializer):
    total = serializers.IntegerField()
    hidden = serializers.IntegerField(help_text="More, which the caller may not see.")
    items = SubjectSerializer(many=True, source="first", help_text="The first few.")


class FindingSerializer(BaseSerializer):
    kind = serializers.CharField()
    path = serializers.CharField(
        source="finding.path", help_text="Empty for a source or an import."
    )
    message = serializers.CharField(source="finding.message")
    gap = GapInDetailSerializer(source="finding.gap", required=False)
    concerns = SubjectsSerializer(source="finding.subjects", required=False)
    lapsed_key = serializers.CharField(
        source="finding.lapsed_key", required=False, help_text="By which to withdraw it."
    )

    def to_representation(self, instance: Any) -> dict[str, Any]:
        """Leave out the fields that only some kinds have."""
        fields = super().to_representation(instance)
        return {name: value for name, value in fields.items() if value or name == "path"}


class FindingsOfEachCheck(serializers.ListSerializer[Any]):
    """Takes the checks' results, and gives one list with the page asked for of each."""

    def to_representation(self, data: Any) -> list[Any]:
        page = self.context.get("page", ALL_ROWS)
        rows = [
            {"kind": result.kind, "finding": finding}
            for result in data
            for finding in result.findings[page]
        ]
        return super().to_representation(rows)


class CoverageSerializer(BaseSerializer):
    provider = serializers.CharField(source="provider.path")
    datasets = serializers.IntegerField()
    datasets_with_lineage = serializers.IntegerField()
    columns = serializers.IntegerField()
    columns_with_lineage = serializers.IntegerField()


class HealthSerializer(BaseSerializer):
    totals = serializers.DictField(
        child=serializers.IntegerField(), help_text="For each kind, its findings on all pages."
    )
    hidden = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="For each kind, how many more findings concern what the caller may not see.",
    )
    skipped = serializers.ListField(
        child=serializers.CharField(),
        help_text="The kinds that were not checked, as they are hidden from the caller.",
    )
    findings = FindingsOfEachCheck(child=FindingSerializer(), source="results")
    coverage = CoverageSerializer(many=True)
    coverage_is_partial = serializers.BooleanField(
        help_text="Whether it counts only the part of the catalog that the caller sees."
    )
    accepted_gaps = serializers.IntegerField(help_text="The kind `accepted_gap` lists them.")


class WorkerSerializer(serializers.ModelSerializer[Worker]):
    alive = serializers.BooleanField(source="is_alive")
    seen_at = serializers.SerializerMethodField(help_text="The time of its latest heartbeat.")

    class Meta:
        model = Worker
        fields = ("name", "alive", "seen_at")

    def get_seen_at(self, worker: Worker) -> str:
        return worker.seen_at.isoformat()


class SystemStatusSerializer(BaseSerializer):
    workers = WorkerSerializer(many=True)
    queue_answers = serializers.BooleanField()
    jobs_running = serializers.IntegerField()
    jobs_waiting = serializers.IntegerField()
    events_waiting = serializers.IntegerField()
