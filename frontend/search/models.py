from django.conf import settings
from django.db import models

from catalog.access.models import User
from catalog.read.reader import CatalogReader


class SavedSearch(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=100)
    query = models.TextField()
    atlas_parameters = models.JSONField(null=True, help_text="If an Atlas client saved it.")
    shared = models.BooleanField(default=False)

    class Meta:
        ordering = ("name",)
        constraints = (
            models.UniqueConstraint(fields=["owner", "name"], name="one_search_of_a_name"),
        )

    def __str__(self) -> str:
        return self.name

    @classmethod
    def offered_to(cls, user: User, reader: CatalogReader) -> models.QuerySet["SavedSearch"]:
        """The user's own searches, and shared ones unless those may name what is hidden."""
        own = models.Q(owner=user)
        return cls.objects.filter(own if reader.restricted else own | models.Q(shared=True))
