"""Sets PostgreSQL's indexes aside for a first big load, and builds them when its rows are in.

Building an index takes a third of the time that keeping it up row by row does. Dropping one keeps
readers out until the transaction ends, so that has a short transaction of its own, while the
tables are small enough to read without. Building keeps no reader out. Meanwhile the definitions
wait in a table, so if the load is killed, the next revision or migration builds them.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from django.db import DatabaseError, transaction

from catalog.database.lock import write_lock
from catalog.database.router import catalog_alias, catalog_connection
from catalog.errors import BusyError
from catalog.models import Claim, Edge, Entity, SearchText, Text

LEAST_NEW_ROWS = 200_000
_MOST_STORED_ROWS = 50_000
_TABLES = (Text, SearchText, Entity, Claim, Edge)
# A load adds next to nothing to these, so building them anew would only cost time.
_KEPT = ["provider_identity", "ended_claims", "ended_edges"]
# These check nothing that could be wrong, and an import does not use them as it prepares its
# answers. So they are built meanwhile, in this order: the trigrams can use only one core, and so go
# while the import holds the other.
_BUILT_AFTER_COMMIT = ["catalog_trigrams", "catalog_claim_pkey", "catalog_edge_pkey"]
# Readers queue behind a statement that waits for a whole table, so it soon gives up.
_WAIT_BRIEFLY = "SET LOCAL lock_timeout = '200ms'"

# Left alone are an index that its definition would not bring back as it is, one that a foreign key
# needs, and all of them if the tables are replicated.
_NOTE_DEFINITIONS = """
    CREATE TABLE catalog_indexes_set_aside AS
    SELECT indrelid::regclass::text AS table_name, quote_ident(relname) AS name,
        pg_get_indexdef(indexrelid) AS definition,
        CASE contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' END AS constraint_kind
    FROM pg_index
    JOIN pg_class ON pg_class.oid = indexrelid
    LEFT JOIN pg_constraint ON conindid = indexrelid
    WHERE indrelid = ANY(%(tables)s::regclass[]) AND relname <> ALL(%(kept)s)
        AND indisvalid AND reltablespace = 0
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype = 'f')
        AND NOT EXISTS (SELECT FROM pg_publication_tables WHERE tablename = ANY(%(tables)s))
"""

_log = logging.getLogger(__name__)
_finishing = threading.Lock()


@contextmanager
def indexes_set_aside(new_rows: int) -> Iterator[None]:
    """Around the transaction that may write so many rows, and then calls `build_missing`.

    If the indexes cannot be dropped at once, they stay, and the load is only slower.
    """
    connection = catalog_connection()
    is_worthwhile = (
        connection.vendor == "postgresql"
        and not connection.in_atomic_block
        and new_rows >= LEAST_NEW_ROWS
        and _is_nearly_empty()
    )
    if not is_worthwhile:
        yield
        return
    with suppress(DatabaseError, BusyError):
        _drop()
    try:
        yield
    finally:
        # For a load that has failed. If this fails too, it must not hide that one's error.
        with suppress(DatabaseError, BusyError), write_lock(wait=False):
            build_missing()


def are_some_missing() -> bool:
    connection = catalog_connection()
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass('catalog_indexes_set_aside') IS NOT NULL")
        return bool(cursor.fetchone()[0])


def build_missing() -> None:
    """Build the indexes that were set aside, if any. The caller holds the write lock.

    A thread builds the last few after the commit. The process waits for it before it exits.
    """
    if are_some_missing():
        _build_all_but_the_last()
        thread = threading.Thread(target=_finish_and_disconnect, name="indexes", daemon=False)
        transaction.on_commit(thread.start, using=catalog_alias())


def recover() -> None:
    """Build the indexes that a killed load left missing, without waiting for a revision."""
    if are_some_missing():
        with write_lock():
            _build_all_but_the_last()
        _finish()


def _unbuilt() -> dict[str, str]:
    """The definitions of the indexes that are still missing, by name."""
    if not are_some_missing():
        return {}
    with catalog_connection().cursor() as cursor:
        cursor.execute(
            "SELECT name, definition FROM catalog_indexes_set_aside WHERE to_regclass(name) IS NULL"
        )
        return dict(cursor.fetchall())


def _build_all_but_the_last() -> None:
    with catalog_connection().cursor() as cursor:
        for name, definition in _unbuilt().items():
            if name not in _BUILT_AFTER_COMMIT:
                cursor.execute(definition)


def _finish() -> None:
    """Build the last indexes, without the write lock. What fails waits for the next revision."""
    with _finishing:
        try:
            with catalog_connection().cursor() as cursor:
                unbuilt = _unbuilt()
                for name in _BUILT_AFTER_COMMIT:
                    if name in unbuilt:
                        cursor.execute(unbuilt[name])
        except DatabaseError as error:  # as when another process has built it first
            _log.warning("An index is left for the next revision to build: %s", error)
        _restore_constraints()


def _finish_and_disconnect() -> None:
    with closing(catalog_connection()):
        _finish()


def _is_nearly_empty() -> bool:
    return sum(table.next_id() for table in (Text, Entity, Claim, Edge)) <= _MOST_STORED_ROWS


def _drop() -> None:
    tables = [table._meta.db_table for table in _TABLES]
    with write_lock(wait=False), catalog_connection().cursor() as cursor:
        # Another load may have come first.
        if are_some_missing() or not _is_nearly_empty():
            return
        cursor.execute(_WAIT_BRIEFLY)
        cursor.execute(_NOTE_DEFINITIONS, {"tables": tables, "kept": _KEPT})
        for table, name, constraint_kind in _set_aside(cursor):
            if constraint_kind:
                cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
            else:
                cursor.execute(f"DROP INDEX {name}")


def _restore_constraints() -> None:
    """Declare the built indexes as the constraints that they were, which locks their tables.

    They enforce those already. So if a long reader is in the way, this waits for the next revision.
    """
    with (
        suppress(DatabaseError, BusyError),
        write_lock(wait=False),
        catalog_connection().cursor() as cursor,
    ):
        if not are_some_missing() or _unbuilt():
            return
        cursor.execute(_WAIT_BRIEFLY)
        for table, name, constraint_kind in _set_aside(cursor):
            if constraint_kind:
                cursor.execute(f"ALTER TABLE {table} ADD {constraint_kind} USING INDEX {name}")
        cursor.execute("DROP TABLE catalog_indexes_set_aside")


def _set_aside(cursor: Any) -> list[tuple[str, str, str | None]]:
    cursor.execute("SELECT table_name, name, constraint_kind FROM catalog_indexes_set_aside")
    return list(cursor.fetchall())
