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


class AttributeDefinition(models.Model):
    """A typed value that goes with something, such as a tag's retention days."""

    class Kind(models.TextChoices):
        STRING = "string", "Text"
        INT = "int", "Whole number"
        FLOAT = "float", "Number"
        BOOLEAN = "boolean", "Yes or no"
        DATE = "date", "Date"
        ENUM = "enum", "One of a list"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.STRING)
    required = models.BooleanField(default=False)
    options = models.JSONField(default=list, help_text="The values that an enum may have.")

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return self.name
