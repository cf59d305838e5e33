"""Entity types, and the attributes that they and tags define."""

from django.db import models

from catalog import limits
from catalog.vocabulary import Role

LABEL_LENGTH = 200


class EntityType(models.Model):
    """A kind of entity, such as Table, with the role that its entities play in lineage."""

    class Origin(models.TextChoices):
        IMPORTED = "imported"
        DEFINED = "defined"
        BUILT_IN = "built in"

    id = models.IntegerField(primary_key=True, editable=False)
    name = models.CharField(max_length=limits.TYPE_LENGTH, unique=True)
    role = models.SmallIntegerField(
        choices=Role.choices(), help_text="Whatever lies below a process counts as process too."
    )
    supertypes = models.ManyToManyField(
        "self", symmetrical=False, blank=True, related_name="subtypes"
    )
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.IMPORTED)
    label = models.CharField(max_length=LABEL_LENGTH, blank=True)
    description = models.TextField(blank=True)
    table_type = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="Shared by the database, table and column types that were made together.",
    )

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class AttributeDefinition(models.Model):
    """Defines a typed value for a tag, for one type or, if it is custom, for chosen types."""

    class Kind(models.TextChoices):
        STRING = "string", "Line of text"
        TEXT = "text", "Long text"
        INT = "int", "Whole number"
        FLOAT = "float", "Number"
        BOOLEAN = "boolean", "Yes or no"
        DATE = "date", "Date"
        ENUM = "enum", "One of a list"
        ARRAY = "array", "Several values"
        JSON = "json", "JSON"
        LINK = "link", "Link"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.STRING)
    required = models.BooleanField(default=False)
    options = models.JSONField(default=list, help_text="The values that an enum may have.")
    label = models.CharField(max_length=LABEL_LENGTH, blank=True)
    description = models.TextField(blank=True)
    shown = models.BooleanField(default=True)
    filterable = models.BooleanField(default=False)
    is_custom = models.BooleanField(default=False)
    types = models.ManyToManyField(EntityType, related_name="attributes")

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return self.label or self.name


class AtlasDefinition(models.Model):
    """A definition as Atlas gave it, for the parts that types, tags and attributes cannot hold."""

    name = models.CharField(max_length=limits.TYPE_LENGTH, unique=True)
    body = models.JSONField()

    def __str__(self) -> str:
        return self.name
