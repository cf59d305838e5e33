"""Tags, their assignments to entities, and the blocks that stop them from flowing."""

from django.db import models

from catalog.models.fields import reference
from catalog.models.history import OPEN, Versioned


class Tag(models.Model):
    """A label or classification, such as PII. The tags below it are its *kinds*, such as Email."""

    class Colour(models.TextChoices):
        RED = "red"
        ORANGE = "orange"
        GREEN = "green"
        TEAL = "teal"
        BLUE = "blue"
        PURPLE = "purple"
        PINK = "pink"
        GREY = "grey"

    name = models.CharField(max_length=100)
    colour = models.CharField(max_length=10, choices=Colour, default=Colour.BLUE)
    description = models.TextField(blank=True)
    parent = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    applies_to = models.ManyToManyField("catalog.EntityType", blank=True, related_name="+")
    attributes = models.ManyToManyField("catalog.AttributeDefinition", related_name="+")
    # The name that it came with, which a rename leaves alone.
    built_in_as = models.CharField(max_length=100, blank=True, default="", editable=False)
    # A deleted tag keeps its row, since past revisions name it.
    deleted_in = reference("catalog.Revision", null=True)

    class Meta:
        ordering = ("name",)
        constraints = (
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(deleted_in=None), name="one_tag_of_a_name"
            ),
        )

    def __str__(self) -> str:
        return self.name


class Assignment(Versioned):
    """A tag on an entity."""

    ENTITY_FIELDS = ("entity",)

    entity = reference("catalog.Entity")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="+")
    propagates = models.BooleanField()
    automatic = models.BooleanField(help_text="Set by a program, not provided by a user.")
    valid_from = models.DateField(null=True)
    valid_until = models.DateField(null=True, help_text="The last day on which it counts.")
    attributes = models.JSONField(default=dict)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["entity", "tag", "source"], condition=OPEN, name="one_open_assignment"
            ),
        )

    def key(self) -> tuple[int | None, ...]:
        """What no two open rows have in common."""
        return self.entity_id, self.tag_id, self.source_id

    def __str__(self) -> str:
        return f"assignment {self.id}"


class Block(Versioned):
    """Stops tags at an entity and all below it, or on the edge from `start` to that entity."""

    ENTITY_FIELDS = ("entity", "start", "origin")

    entity = reference("catalog.Entity")
    start = reference("catalog.Entity", null=True)
    tag = models.ForeignKey(Tag, models.PROTECT, null=True, related_name="+")  # none: every tag
    origin = reference("catalog.Entity", null=True)  # none: wherever the tag comes from
    reason = models.TextField(blank=True)

    def key(self) -> tuple[int | None, ...]:
        """What no two open rows have in common."""
        return self.entity_id, self.tag_id, self.start_id, self.origin_id

    def __str__(self) -> str:
        return f"block {self.id}"
