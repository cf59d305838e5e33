"""Moves SQLite's checkpoint after a big load to another core.

A commit would copy its whole log into the database before it returns. The revision is safe once
it is in the log, so the writer may as well prepare its answers meanwhile.
"""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from django.db import DatabaseError

from catalog.database.router import catalog_connection

LEAST_NEW_ROWS = 200_000


@contextmanager
def checkpoint_afterwards(new_rows: int) -> Iterator[None]:
    """Around a transaction that may write so many rows. The process waits for the thread."""
    connection = catalog_connection()
    if connection.vendor != "sqlite" or connection.in_atomic_block or new_rows < LEAST_NEW_ROWS:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_autocheckpoint")
        (usual_pages,) = cursor.fetchone()
        cursor.execute("PRAGMA wal_autocheckpoint=0")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA wal_autocheckpoint={usual_pages}")
    threading.Thread(target=_checkpoint, name="checkpoint", daemon=False).start()


def _checkpoint() -> None:
    """If it fails, the log stays as it is, and the next commit tries again."""
    connection = catalog_connection()
    with closing(connection), suppress(DatabaseError), connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
