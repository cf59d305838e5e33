"""The rows of the review queue. They hold plain ids: on SQLite the catalog is another database."""

from django.db import models


class Rejection(models.Model):
    """Someone's verdict that an entity does not hold a tag's kind of data."""

    entity_id = models.IntegerField()
    tag_id = models.IntegerField()
    author = models.CharField(max_length=200)
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["entity_id", "tag_id"], name="one_rejection"),
        )

    def __str__(self) -> str:
        return f"rejection {self.pk}"


class Leftover(models.Model):
    """A column that lost an inherited tag because lineage changed. The data may still be there."""

    entity_id = models.IntegerField()
    tag_id = models.IntegerField()
    revision = models.IntegerField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["entity_id", "tag_id"], name="one_leftover"),
        )

    def __str__(self) -> str:
        return f"leftover {self.pk}"


class LossCheck(models.Model):
    """A revision that has been searched for leftovers."""

    revision = models.IntegerField(primary_key=True)

    def __str__(self) -> str:
        return f"check of revision {self.revision}"
