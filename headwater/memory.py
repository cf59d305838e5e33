"""Makes a process use its freed memory again, and give it back if it runs for long."""

import ctypes
import os
import sys
import threading
import time
from typing import Any

from django.db import connections
from django.db.backends.signals import connection_created

_M_ARENA_MAX = -8  # glibc's number for the option
_SECONDS_BETWEEN_TRIMS = 2
_SQLITE_CACHE_KIB = 4096  # each thread has its own, beside the system's, which all share


def keep_memory_small() -> None:
    """Call this before the process starts its threads."""
    import pyarrow

    # Celery's own command skips `start`, and has loaded Arrow before its setting could be made.
    share_one_heap()
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    connections.close_all()
    connection_created.connect(_shrink_sqlites_cache)
    if glibc := _glibc():
        threading.Thread(target=_keep_trimming, args=[glibc], daemon=True).start()


def share_one_heap() -> None:
    """Let Arrow, numpy and all threads use what any of them has freed. Call this first of all.

    Arrow and each thread would else get a heap, and each heap keeps the most that it has ever held.
    """
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)


def _glibc() -> ctypes.CDLL | None:
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    return libc if hasattr(libc, "malloc_trim") else None  # musl has no arenas


def _shrink_sqlites_cache(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.execute(f"PRAGMA cache_size=-{_SQLITE_CACHE_KIB}")


def _keep_trimming(libc: ctypes.CDLL) -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_TRIMS)
        libc.malloc_trim(0)
