"""The trigram index on SearchText.words: FTS5 on SQLite, pg_trgm on PostgreSQL."""

from typing import Any

from django.db.models import Q
from django.db.models.expressions import RawSQL

from catalog.database.router import catalog_connection
from catalog.models.search import SearchText

_CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE catalog_trigrams"
        " USING fts5(words, content='', columnsize=0, tokenize='trigram')"
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX catalog_trigrams ON catalog_searchtext USING gin (words gin_trgm_ops)",
    ],
}


def create(apps: Any, schema_editor: Any) -> None:
    for statement in _CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop(apps: Any, schema_editor: Any) -> None:
    kind = "TABLE" if schema_editor.connection.vendor == "sqlite" else "INDEX"
    schema_editor.execute(f"DROP {kind} catalog_trigrams")


def catch_up(first_id: int) -> None:
    connection = catalog_connection()
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(
                "INSERT INTO catalog_trigrams (rowid, words)"
                " SELECT id, words FROM catalog_searchtext WHERE id >= %s",
                [first_id],
            )


def rebuild() -> None:
    connection = catalog_connection()
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO catalog_trigrams (catalog_trigrams) VALUES ('delete-all')")
        catch_up(0)


def containing(*parts: str, most: int | None = None) -> Q:
    """Texts with all of these parts, which have only letters, digits and spaces."""
    if catalog_connection().vendor == "sqlite" and all(len(part) >= 3 for part in parts):
        matching = "SELECT rowid FROM catalog_trigrams WHERE catalog_trigrams MATCH %s LIMIT %s"
        phrases = " AND ".join(f'"{part}"' for part in parts)
        return Q(id__in=RawSQL(matching, [phrases, most or -1]))  # noqa: S611
    wanted = Q(*(Q(words__contains=part) for part in parts))
    return Q(id__in=SearchText.objects.filter(wanted).values("id")[:most]) if most else wanted
