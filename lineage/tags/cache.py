"""Keeps what was derived from a snapshot in memory."""

import threading
from collections import ChainMap
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import FIFOCache, cachedmethod
from django.utils import timezone

from catalog.snapshot.loader import Snapshot

T = TypeVar("T")


class SnapshotCache(Generic[T]):
    """Holds the two values that were built last, and today's however many others are built."""

    def __init__(self) -> None:
        self._recent: FIFOCache[Hashable, T] = FIFOCache(2)
        self._today: FIFOCache[Hashable, T] = FIFOCache(1)
        self._both = ChainMap(self._recent, self._today)  # reads both, and writes to the first
        self._condition = threading.Condition()

    def get(self, snapshot: Snapshot, key: Hashable, build: Callable[[], T]) -> T:
        """The value for a key. Threads that want the same missing value wait for one build."""
        value = self._get_or_build(key, build)
        if snapshot.is_latest and snapshot.day == timezone.localdate():
            with self._condition:
                self._today[key] = value
        return value

    def values(self) -> list[T]:
        """All that is held, with today's value first."""
        with self._condition:
            return [*self._today.values(), *self._recent.values()]

    @cachedmethod(
        lambda self: self._both,
        key=lambda self, key, build: key,
        condition=lambda self: self._condition,
    )
    def _get_or_build(self, key: Hashable, build: Callable[[], T]) -> T:
        return build()
