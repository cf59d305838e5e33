from django.db import models

from catalog.entity import EntityInfo
from catalog.models.fields import reference


class Asset(models.Model):
    """One delivered file of a dataset."""

    class Status(models.IntegerChoices):
        """Sidra's ids and names, in the order that a file passes through them."""

        UPLOADING = 4, "UploadingToAzureBlobStorage"
        RETRY_UPLOAD = 5, "RetryUploadToAzureStorage"
        UPLOADED = 1, "LoadToAzureBlobStorage"
        LOADING = 7, "ImportingInDataLake"
        LOADED = 2, "MovedToDataLake"
        COPYING_TO_CLIENT = 6, "ImportingFromDataLake"
        IN_CLIENT = 3, "ImportedFromDataLake"
        ERROR = 0, "Error"

    id = models.BigAutoField(primary_key=True)
    entity = reference("catalog.Entity")
    name = models.CharField(max_length=500)
    date = models.DateField(help_text="The business date.")
    status = models.SmallIntegerField(choices=Status, default=Status.UPLOADED)
    source_path = models.TextField(blank=True)
    notes = models.TextField(blank=True)
    byte_size = models.BigIntegerField(null=True)
    rows = models.BigIntegerField(null=True)
    validation_errors = models.BigIntegerField(null=True)
    is_encrypted = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    # Not stored. It is set on an asset that is read for a user, and follows renames.
    dataset: EntityInfo

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["entity", "date", "name"], name="one_asset"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def status_in_words(self) -> str:
        return self.Status(self.status).name.replace("_", " ").capitalize()


class AssetPart(models.Model):
    id = models.BigAutoField(primary_key=True)
    asset = models.ForeignKey(Asset, models.CASCADE, related_name="parts")
    name = models.CharField(max_length=500)
    byte_size = models.BigIntegerField(null=True)

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return self.name


class Intake(models.Model):
    """A dataset's running totals, so that no page counts assets, and its last deployment."""

    entity = reference("catalog.Entity")
    assets = models.BigIntegerField(default=0)
    byte_size = models.BigIntegerField(default=0)
    deployed = models.JSONField(null=True, help_text="The table's shape at that time.")
    deployed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["entity"], name="one_intake"),)

    def __str__(self) -> str:
        return f"intake {self.pk}"
