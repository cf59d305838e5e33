"""Keeps dataclasses of arrays in files, which one process builds and all processes map.

A process holds the value for the latest catalog until a newer one succeeds it, and those of past
revisions only while they are being read. A file that is missing, damaged or cannot be written
only costs time.
"""

import gc
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakSet, WeakValueDictionary

from cachetools import LRUCache

from catalog.mappings import damage_count, is_damaged_file_mapped
from catalog.shared_work import shared_work
from catalog.snapshot.array_files import is_worth_mapping
from catalog.snapshot.cache_files import CacheFiles

T = TypeVar("T")

_PAST_VALUES = 2  # enough to compare two past revisions
_IDLE_SECONDS = 5

is_long_lived = threading.Event()  # set by a server and by a worker


class ArrayCache(Generic[T]):
    """The values of one kind, such as graphs, by the key of the snapshot that they belong to."""

    def __init__(self, name: str, value_type: type[T]) -> None:
        self.files = CacheFiles(name, value_type)
        self._latest: dict[str, T] = {}  # at most one
        self._past: LRUCache[str, T] = LRUCache(_PAST_VALUES)
        self._in_use: WeakValueDictionary[str, T] = WeakValueDictionary()  # by anyone at all
        self._lately_used: set[str] = set()
        self._unsaved_key = ""
        self._memory_lock = threading.Lock()
        self._loading = threading.Lock()  # so that threads share one mapping
        # Building takes much memory, so it is done one at a time; but today's readers and those
        # of the past do not wait for each other.
        self._building = {True: threading.Lock(), False: threading.Lock()}
        _keeper.caches.add(self)

    def get(self, key: str, build: Callable[[], T], *, is_latest: bool) -> T:
        """The value from memory, else from its file, else from `build`."""
        value = self.peek(key)
        if value is None:
            with self._building[is_latest]:
                value = self.peek(key)
                if value is None:
                    value = self._build_once(key, build, is_latest=is_latest)
        self.keep(key, value, is_latest=is_latest)
        return value

    def peek(self, key: str) -> T | None:
        """The value from memory or from its file, without building or keeping it."""
        value = self._in_use.get(key)
        if value is not None or not self.files.exists(key):
            return value
        with self._loading:
            value = self._in_use.get(key)
            if value is None and (value := self.files.load(key)) is not None:
                self._in_use[key] = value
            return value

    def keep(self, key: str, value: T, *, is_latest: bool) -> None:
        """Hold on to a value that `peek` gave."""
        with self._memory_lock:
            self._lately_used.add(key)
            if self._latest.get(key) is value:
                return
            if is_latest or key in self._latest:
                self._latest = {key: value}
                self._past.pop(key, None)
            else:
                self._past[key] = value
        if is_latest:
            self.files.mark_as_latest(key)
        _keeper.start_sweeping()

    def known_keys(self) -> list[str]:
        """The keys that are in memory or have a file."""
        with self._memory_lock:
            in_memory = [*self._latest, *self._past]
        return in_memory + self.files.keys()

    def is_latest(self, key: str) -> bool:
        """Whether this is the key that was last asked for as the latest."""
        return key in self._latest

    def release_idle(self) -> None:
        """Let go of what was not used since the last call, unless it is still the latest."""
        latest_anywhere = self.files.latest_key()
        with self._memory_lock:
            for key in set(self._past) - self._lately_used:
                del self._past[key]
            # A process that cannot save cannot write the marker either.
            needed = self._lately_used | {latest_anywhere, self._unsaved_key}
            if latest_anywhere and needed.isdisjoint(self._latest):
                self._latest = {}
            self._lately_used.clear()

    def clear(self) -> None:
        with self._memory_lock:
            self._latest = {}
            self._past.clear()
            self._in_use.clear()

    def _build_once(self, key: str, build: Callable[[], T], *, is_latest: bool) -> T:
        """Build and save the value, unless another process does so first."""
        with shared_work(), self.files.building(is_latest=is_latest):
            value = self.peek(key)
            if value is not None:
                return value
            value = build()
            is_saved = self.files.save(key, value)
        if is_latest:
            self._unsaved_key = "" if is_saved else key
            self.files.mark_as_latest(key)
        self.files.tidy()
        # The builder too gives up its private copy.
        mapped = self.peek(key) if is_saved and is_worth_mapping(value) else None
        return self._in_use.setdefault(key, value) if mapped is None else mapped


class _Keeper:
    """Looks after all the caches of this process."""

    def __init__(self) -> None:
        self.caches: WeakSet[ArrayCache[Any]] = WeakSet()
        self._damage_count = 0
        self._sweeper: threading.Thread | None = None
        self._lock = threading.Lock()

    def drop_damaged(self) -> int:
        count = damage_count()
        with self._lock:
            if count > self._damage_count:
                for cache in list(self.caches):
                    cache.clear()
                self._damage_count = count
        return count

    def start_sweeping(self) -> None:
        """A process that gets no requests would else hold an old revision for ever."""
        with self._lock:
            if is_long_lived.is_set() and not (self._sweeper and self._sweeper.is_alive()):
                self._sweeper = threading.Thread(target=self._sweep, name="cache", daemon=True)
                self._sweeper.start()

    def _sweep(self) -> None:
        while True:
            time.sleep(_IDLE_SECONDS)
            self.drop_damaged()
            if is_damaged_file_mapped():
                gc.collect()  # its writer waits, perhaps only for garbage that refers to it
            for cache in list(self.caches):
                cache.release_idle()


_keeper = _Keeper()


def drop_damaged() -> int:
    """Empty every cache if a mapped file has changed. Returns `damage_count`."""
    return _keeper.drop_damaged()
