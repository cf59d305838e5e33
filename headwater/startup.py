"""Gets Django and the databases ready, whatever state the home is in."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections

from catalog.errors import HeadwaterError

_MIGRATION_LOCK = int.from_bytes(b"hwmigrat")


def start() -> None:
    """Set up Django, and migrate the databases if they need it."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "headwater.settings"
    gc.disable()  # what is made here stays, so looking for garbage in it only costs time
    try:
        django.setup()
        if _needs_migrating():
            with _migration_lock():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    finally:
        gc.freeze()
        gc.enable()


def _needs_migrating() -> bool:
    """Whether a database lacks a migration. Raises if it has one that this release does not."""
    from django.db.migrations.loader import MigrationLoader
    from django.db.migrations.recorder import MigrationRecorder

    known = set(MigrationLoader(None).graph.nodes)
    applied = [set(MigrationRecorder(each).applied_migrations()) for each in connections.all()]
    if any(done - known for done in applied):
        raise HeadwaterError("This data was written by a newer Headwater. Upgrade to open it.")
    return any(known - done for done in applied)


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Let one process migrate at a time, since several may start on an empty database at once."""
    if connection.vendor != "postgresql":
        from filelock import FileLock

        with FileLock(settings.HOME / "setup.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
