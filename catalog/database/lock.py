"""The catalog has one writer at a time. Readers never wait."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import OperationalError, transaction

from catalog.database.routing import catalog_alias, catalog_connection

_ADVISORY_LOCK = int.from_bytes(b"headwatr")


@contextmanager
def write_lock() -> Iterator[None]:
    """A transaction that starts once every other writer is done."""
    with ExitStack() as stack:
        while not _try_to_begin(stack):
            pass  # each try waits for SQLite's busy timeout
        connection = catalog_connection()
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        yield


def _try_to_begin(stack: ExitStack) -> bool:
    """On SQLite a transaction begins IMMEDIATE, which is the lock."""
    try:
        stack.enter_context(transaction.atomic(using=catalog_alias()))
    except OperationalError as error:
        if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            return False
        raise
    return True
