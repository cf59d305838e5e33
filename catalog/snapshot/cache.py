"""Keeps dataclasses of arrays in memory, and in files that every process shares.

A cache holds the value for the latest catalog apart from the others, so that no number of past
revisions can evict it. It becomes one of the others when a newer value succeeds it. A file that
is missing, damaged or cannot be written only costs time.
"""

import logging
import os
import re
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from cachetools import LRUCache
from django.conf import settings

from catalog.snapshot.array_files import read_arrays, write_arrays

T = TypeVar("T")

log = logging.getLogger(__name__)

_LAYOUT = 6  # raise it when the meaning of any cached array changes
_LAYOUT_IN_FILE_NAME = re.compile(r"\.[a-z]+(\d+)(\.\w+)?$")
_PAST_VALUES = 2  # enough to compare two past revisions
_SAVER_THREAD = "cache saver"

is_long_lived = threading.Event()  # set by a server and by a worker


class CacheFiles(Generic[T]):
    """One cache's files: an Arrow file for each key, and a marker that names the latest key."""

    def __init__(self, name: str, value_type: type[T]) -> None:
        self._suffix = f".{name}{_LAYOUT}.arrow"
        self._marker_name = f"latest.{name}{_LAYOUT}.txt"
        self._value_type = value_type

    @property
    def _folder(self) -> Path:
        return Path(settings.CACHE_FOLDER)

    def path(self, key: str) -> Path:
        return self._folder / f"{key}{self._suffix}"

    def keys(self) -> list[str]:
        return [path.name.removesuffix(self._suffix) for path in self._paths()]

    def load(self, key: str, *, mapped: bool) -> T | None:
        """The saved value, or None if there is no sound file."""
        try:
            return read_arrays(self.path(key), self._value_type, mapped=mapped)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.warning("Rebuilding the cache file %s: %s", self.path(key), error)
            return None

    def save(self, key: str, value: T) -> None:
        """Write the file under another name first, so that no process finds half of it."""
        path = self.path(key)
        draft = self.path(f"draft-{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_arrays(draft, value, final_name=path.name)
            draft.replace(path)
        except OSError as error:
            log.warning("Could not save the cache file %s: %s", path, error)
        with suppress(OSError):
            draft.unlink(missing_ok=True)

    def mark_as_latest(self, key: str) -> None:
        """Tell every process to spare this key's file when it tidies."""
        if self._latest_key() != key:
            with suppress(OSError):
                (self._folder / self._marker_name).write_text(key)

    def tidy(self) -> None:
        """Delete the oldest files other than the latest key's, and all of earlier releases."""
        with suppress(OSError):  # another process may be tidying too
            latest = self.path(self._latest_key())
            past = [path for path in self._paths() if path != latest]
            for path in sorted(past, key=os.path.getmtime)[:-_PAST_VALUES]:
                path.unlink()
            for path in self._folder.iterdir():
                layout = _LAYOUT_IN_FILE_NAME.search(path.name)
                if layout and int(layout[1]) < _LAYOUT:
                    path.unlink()

    def _latest_key(self) -> str:
        try:
            return (self._folder / self._marker_name).read_text()
        except (OSError, ValueError):
            return ""

    def _paths(self) -> list[Path]:
        return list(self._folder.glob(f"*{self._suffix}"))


class ArrayCache(Generic[T]):
    """The values of one kind, such as graphs, by the key of the snapshot that they belong to."""

    def __init__(self, name: str, value_type: type[T]) -> None:
        self._files = CacheFiles(name, value_type)
        self._latest: dict[str, T] = {}  # at most one
        self._past: LRUCache[str, T] = LRUCache(_PAST_VALUES)
        self._memory_lock = threading.RLock()
        # Building takes much memory, so it is done one at a time; but today's readers and those
        # of the past do not wait for each other.
        self._building_latest = threading.Lock()
        self._building_past = threading.Lock()

    def get(self, key: str, build: Callable[[], T], *, is_latest: bool) -> T:
        """The value from memory, else from its file, else from `build`."""
        value = self._recall(key, is_latest=is_latest)
        if value is not None:
            return value
        with self._building_latest if is_latest else self._building_past:
            value = self._recall(key, is_latest=is_latest)
            if value is not None:
                return value
            value = self._files.load(key, mapped=True)
            is_new = value is None
            if value is None:
                value = build()
            self._remember(key, value, is_latest=is_latest)
            if is_new or is_latest:
                self._save_in_background(key, value, is_new=is_new)
            if not is_new and is_long_lived.is_set():
                threading.Thread(target=self._replace_with_copy, args=[key], daemon=False).start()
            return value

    def peek(self, key: str) -> T | None:
        """The value from memory or from its file, without building or keeping it."""
        value = self._recall(key, is_latest=False)
        return self._files.load(key, mapped=False) if value is None else value

    def known_keys(self) -> list[str]:
        """The keys that are in memory or have a file."""
        with self._memory_lock:
            in_memory = [*self._latest, *self._past]
        return in_memory + self._files.keys()

    def is_latest(self, key: str) -> bool:
        """Whether this is the key that was last asked for as the latest."""
        with self._memory_lock:
            return key in self._latest

    def _recall(self, key: str, *, is_latest: bool) -> T | None:
        with self._memory_lock:
            if key in self._latest:
                return self._latest[key]
            value = self._past.get(key)
            if value is not None and is_latest:
                # It was read for a past revision, since which only tags have changed.
                self._remember(key, value, is_latest=True)
                self._save_in_background(key, value, is_new=False)
            return value

    def _remember(self, key: str, value: T, *, is_latest: bool) -> None:
        with self._memory_lock:
            if is_latest:
                self._past.pop(key, None)
                self._latest.pop(key, None)
                self._past.update(self._latest)
                self._latest = {key: value}
            elif key not in self._latest:
                self._past[key] = value

    def _save_in_background(self, key: str, value: T, *, is_new: bool) -> None:
        def save() -> None:
            if is_new or not os.path.exists(self._files.path(key)):  # noqa: PTH110 - never raises
                self._files.save(key, value)
            if self.is_latest(key):
                self._files.mark_as_latest(key)
            self._files.tidy()

        # Not a daemon: a command waits for it at exit, and a request does not wait.
        threading.Thread(target=save, name=_SAVER_THREAD, daemon=False).start()

    def _replace_with_copy(self, key: str) -> None:
        """Stop using a file's memory map, which would crash the process if the file were cut."""
        copy = self._files.load(key, mapped=False)
        with self._memory_lock:
            values = self._latest if key in self._latest else self._past
            if copy is None:
                values.pop(key, None)
            elif key in values:
                values[key] = copy


def wait_for_saves() -> None:
    """Wait until every value that was built is in its file."""
    for thread in threading.enumerate():
        if thread.name == _SAVER_THREAD:
            thread.join()
