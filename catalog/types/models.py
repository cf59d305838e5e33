from django.db import models

from catalog import limits
from catalog.vocabulary import Role


class EntityType(models.Model):
    id = models.IntegerField(primary_key=True, editable=False)
    name = models.CharField(max_length=limits.TYPE_LENGTH, unique=True)
    role = models.SmallIntegerField(
        choices=Role.choices(), help_text="Whatever lies below a process counts as process too."
    )
    supertypes = models.ManyToManyField(
        "self", symmetrical=False, blank=True, related_name="subtypes"
    )

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name
