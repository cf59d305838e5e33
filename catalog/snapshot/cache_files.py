"""The files of one cache, which all processes share, and the lock on building them."""

import logging
import os
import re
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from django.conf import settings

from catalog.snapshot.array_files import read_arrays, write_arrays
from catalog.snapshot.build_lock import build_lock

T = TypeVar("T")

log = logging.getLogger(__name__)

_LAYOUT = 7  # raise it when the meaning of any cached array changes
_LAYOUT_IN_FILE_NAME = re.compile(r"\.[a-z]+(\d+)(\.\w+)?$")
_PAST_FILES = 2  # enough to compare two past revisions
_ABANDONED_AFTER = 600  # seconds; the writer of so old a draft was killed
_NOT_SAVED = "Could not save the cache file %s: %s"


class CacheFiles(Generic[T]):
    """An Arrow file for each key, and a marker that names the latest key."""

    def __init__(self, name: str, value_type: type[T]) -> None:
        self._name = f"{name}{_LAYOUT}"
        self._value_type = value_type

    @property
    def _folder(self) -> Path:
        return Path(settings.CACHE_FOLDER)

    @property
    def _marker(self) -> Path:
        return self._folder / f"latest.{self._name}.txt"

    def path(self, key: str) -> Path:
        return self._folder / f"{key}.{self._name}.arrow"

    def keys(self) -> list[str]:
        suffix = f".{self._name}.arrow"
        try:
            names = os.listdir(self._folder)  # noqa: PTH208 - several times faster
        except OSError:
            return []
        return [name.removesuffix(suffix) for name in names if name.endswith(suffix)]

    def exists(self, key: str) -> bool:
        return os.path.exists(self.path(key))  # noqa: PTH110 - this never raises

    def load(self, key: str) -> T | None:
        """The saved value, or None if there is no sound file."""
        try:
            return read_arrays(self.path(key), self._value_type)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.warning("Rebuilding the cache file %s: %s", self.path(key), error)
            with suppress(OSError):
                self.path(key).unlink()
            return None

    def save(self, key: str, value: T) -> bool:
        """Write the file under another name first, so that no process finds half of it."""
        with self.draft() as draft:
            return self.write(draft, key, value) and self.publish(draft, key)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path that no process looks at. What is there at the end is deleted."""
        draft = self._folder / f"{uuid.uuid4().hex}.{self._name}.draft"
        try:
            yield draft
        finally:
            with suppress(OSError):
                draft.unlink()

    def write(self, draft: Path, key: str, value: T) -> bool:
        """Write what is to become the key's file. False if that failed."""
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            write_arrays(draft, value, final_name=self.path(key).name)
        except OSError as error:
            log.warning(_NOT_SAVED, self.path(key), error)
            with suppress(OSError):
                draft.unlink()  # at once, since the database may need the space
            return False
        return True

    def publish(self, draft: Path, key: str) -> bool:
        """Make a written draft the key's file. False if that failed."""
        try:
            if os.name == "posix":  # Windows could not delete a read-only file
                draft.chmod(draft.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
            draft.replace(self.path(key))
        except OSError as error:
            log.warning(_NOT_SAVED, self.path(key), error)
            return False
        return True

    def building(self, *, is_latest: bool) -> AbstractContextManager[None]:
        """A block that only one process runs at a time."""
        return build_lock(self._folder / f"{'latest' if is_latest else 'past'}.{self._name}.lock")

    def latest_key(self) -> str:
        """The key that some process last used as the latest, or ""."""
        try:
            return self._marker.read_text()
        except (OSError, ValueError):
            return ""

    def mark_as_latest(self, key: str) -> None:
        """Tell every process to spare this key's file when it tidies."""
        if self.latest_key() != key:
            with suppress(OSError):
                self._marker.write_text(key)

    def tidy(self) -> None:
        """Delete the files that are no longer needed.

        A process that has one mapped can go on reading it. Windows refuses to delete such a file,
        so there it stays until the next time.
        """
        with suppress(OSError):  # another process may be tidying too
            for path in self._unneeded():
                with suppress(OSError):
                    path.unlink()

    def _unneeded(self) -> Iterator[Path]:
        """The oldest files but the latest key's, abandoned drafts, and all of earlier releases."""
        past = set(self.keys()) - {self.latest_key()}
        yield from sorted(map(self.path, past), key=os.path.getmtime)[:-_PAST_FILES]
        for path in self._folder.iterdir():
            layout = _LAYOUT_IN_FILE_NAME.search(path.name)
            is_outdated = layout and int(layout[1]) < _LAYOUT
            is_draft = path.suffix == ".draft"
            if is_outdated or (is_draft and path.stat().st_mtime < time.time() - _ABANDONED_AFTER):
                yield path
