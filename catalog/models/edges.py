from django.db import models
from django.db.models.functions import Coalesce

from catalog.models.fields import reference
from catalog.models.history import OPEN, Versioned
from catalog.vocabulary import EdgeKind


class Edge(Versioned):
    """What one source says leads from one entity to another, perhaps via a process."""

    start = reference("catalog.Entity")
    end = reference("catalog.Entity")
    kind = models.SmallIntegerField(choices=EdgeKind.choices())
    via = reference("catalog.Entity", null=True)
    complete = models.BooleanField(help_text="Its reader knew every column that is used.")
    hidden = models.BooleanField(help_text="Denies this edge, whoever else claims it.")
    properties = reference("catalog.Text", null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                "source",
                "start",
                "end",
                "kind",
                Coalesce("via", 0, output_field=models.IntegerField()),
                condition=OPEN,
                name="one_open_edge",
            ),
        )
        indexes = (models.Index(fields=["until"], condition=~OPEN, name="ended_edges"),)

    def __str__(self) -> str:
        return f"edge {self.id}"
