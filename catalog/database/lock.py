"""The catalog has one writer at a time. Readers never wait."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import OperationalError, transaction

from catalog.database.routing import catalog_alias, catalog_connection
from catalog.errors import BusyError

_ADVISORY_LOCK = int.from_bytes(b"headwatr")
_LOCK_NOT_AVAILABLE = "55P03"


@contextmanager
def write_lock(*, patient: bool = True) -> Iterator[None]:
    """A transaction that starts once every other writer is done. Impatient, it gives up soon."""
    with ExitStack() as stack:
        while not _try_to_begin(stack):  # each try waits for SQLite's busy timeout
            if not patient:
                raise BusyError
        if catalog_connection().vendor == "postgresql":
            _take_advisory_lock(patient=patient)
        yield


def _take_advisory_lock(*, patient: bool) -> None:
    with catalog_connection().cursor() as cursor:
        cursor.execute(f"SET LOCAL lock_timeout = {0 if patient else 2000}")
        try:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                raise BusyError from None
            raise


def _try_to_begin(stack: ExitStack) -> bool:
    """On SQLite a transaction begins IMMEDIATE, which is the lock."""
    try:
        stack.enter_context(transaction.atomic(using=catalog_alias()))
    except OperationalError as error:
        if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            return False
        raise
    return True
