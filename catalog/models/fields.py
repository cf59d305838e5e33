"""Field kinds for the tables that hold millions of rows."""

from typing import Any

from django.db import connections, models, router


def reference(to: str, *, null: bool = False) -> Any:
    """A foreign key with no index or check: its target is never deleted, and both slow a load."""
    return models.ForeignKey(
        to,
        on_delete=models.DO_NOTHING,
        null=null,
        db_index=False,
        db_constraint=False,
        related_name="+",
    )


class Numbered(models.Model):
    """A row that the write path numbers itself, densely, so that an id can index an array."""

    id = models.IntegerField(primary_key=True)

    class Meta:
        abstract = True

    @classmethod
    def next_id(cls) -> int:
        # Every write asks this many times, and building the query would cost more than running it.
        with connections[router.db_for_read(cls)].cursor() as cursor:
            cursor.execute(f"SELECT max(id) FROM {cls._meta.db_table}")  # noqa: S608
            last: int | None = cursor.fetchone()[0]
        return (last or 0) + 1
