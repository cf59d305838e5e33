import uuid

from django.db import models

from lineage.jobs.models import Job


class SavedReport(models.Model):
    """A question, and the closure that it had at one revision."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    job = models.OneToOneField(Job, models.PROTECT, related_name="report")
    question = models.JSONField()
    revision = models.IntegerField()
    closure = models.BinaryField(null=True, help_text="Its columns as .npz, before any gate.")

    def __str__(self) -> str:
        return f"report {self.id}"
