"""What the responses of all routes that queue a job share."""

from typing import Any

from rest_framework import serializers
from rest_framework.fields import Field

from lineage.jobs.models import Job
from lineage.serializers import BaseSerializer


class JobSerializer(serializers.ModelSerializer[Job]):
    """A job's own fields, followed by those of its result once it has one."""

    # The serializer with which the job's handler made the JSON that is stored as its result.
    result_serializer: type[BaseSerializer]

    error = serializers.SerializerMethodField()

    def get_error(self, job: Job) -> str | None:
        return job.error or None

    def get_fields(self) -> dict[str, Field[Any, Any, Any, Any]]:
        result_fields = self.result_serializer().get_fields()
        for field in result_fields.values():
            field.required = False
        return super().get_fields() | result_fields

    def to_representation(self, instance: Job) -> dict[str, Any]:
        """The result's fields are there for the schema. Their values are JSON already."""
        values = super().to_representation(instance)
        for name in self.result_serializer._declared_fields:
            values.pop(name, None)
            if name in instance.result:
                values[name] = instance.result[name]
        return values
