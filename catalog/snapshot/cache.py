"""Dataclasses of arrays, kept in memory and in files that every process reads.

A file that is missing, damaged or cannot be written only costs time.
"""

import json
import logging
import mmap
import os
import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, get_type_hints

import numpy as np
import xxhash
from django.conf import settings

from catalog.arrays import Ints

T = TypeVar("T")

log = logging.getLogger(__name__)

_LAYOUT = 5  # raise it when the meaning of any cached array changes
_ALIGNMENT = 64
_LONGEST_HEADER = 2**16
_KEPT = 3
_SAVER = "cache saver"

is_long_lived = threading.Event()  # set by a server and by a worker


class ArrayCache(Generic[T]):
    def __init__(self, name: str, shape: type[T]) -> None:
        self._suffix = f".{name}{_LAYOUT}"
        self._shape = shape
        self._recent: OrderedDict[str, T] = OrderedDict()
        self._building = threading.Lock()

    def get(self, key: str, build: Callable[[], T]) -> T:
        if (found := self._recent.get(key)) is not None:
            return found
        with self._building:
            if (found := self._recent.get(key)) is not None:
                return found
            if (found := self._load(key, _mapped)) is None:
                found = build()
                # Not a daemon: a command waits for it at exit, and a request does not wait.
                threading.Thread(None, self._save, _SAVER, (self._path(key), found)).start()
            elif is_long_lived.is_set():
                threading.Thread(target=self._detach, args=(key,), daemon=True).start()
            self._recent[key] = found
            while len(self._recent) > _KEPT:
                self._recent.popitem(last=False)
            return found

    def find(self, key: str) -> T | None:
        found = self._recent.get(key)
        return self._load(key, _copied) if found is None else found

    def _detach(self, key: str) -> None:
        """Mapping is quick, but a mapped file that is then damaged would crash the process."""
        copy = self._load(key, _copied)
        with self._building:
            if copy is None:
                self._recent.pop(key, None)
            elif key in self._recent:
                self._recent[key] = copy

    def _load(self, key: str, open_file: Callable[[Path], memoryview]) -> T | None:
        try:
            loaded: T = _assemble(self._shape, _arrays_in(open_file(self._path(key))))
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.warning("Rebuilding the cache file %s: %s", self._path(key), error)
            return None
        return loaded

    def keys(self) -> list[str]:
        return [*self._recent, *(path.stem for path in self._files())]

    def _path(self, key: str) -> Path:
        return Path(settings.CACHE_FOLDER) / f"{key}{self._suffix}"

    def _files(self) -> list[Path]:
        return list(Path(settings.CACHE_FOLDER).glob(f"*{self._suffix}"))

    def _save(self, path: Path, value: T) -> None:
        draft = path.with_name(f"draft-{uuid.uuid4().hex}{self._suffix}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _write(draft, dict(_flatten(value)))
            draft.replace(path)
        except OSError as error:
            log.warning("Could not save the cache file %s: %s", path, error)
        with suppress(OSError):  # another process may be tidying too
            draft.unlink(missing_ok=True)
            for stale in sorted(self._files(), key=os.path.getmtime)[:-_KEPT]:
                stale.unlink()


def wait_for_saves() -> None:
    for thread in threading.enumerate():
        if thread.name == _SAVER:
            thread.join()


def _flatten(value: Any, prefix: str = "") -> Iterator[tuple[str, Ints]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{prefix}.{field.name}")
    else:
        yield prefix, np.ascontiguousarray(value)


def _assemble(shape: Any, arrays: dict[str, Ints], prefix: str = "") -> Any:
    if not (isinstance(shape, type) and is_dataclass(shape)):
        return arrays[prefix]
    hints = get_type_hints(shape)
    return shape(*(_assemble(hints[f.name], arrays, f"{prefix}.{f.name}") for f in fields(shape)))


def _write(path: Path, arrays: dict[str, Ints]) -> None:
    """A line of JSON, the arrays, and a checksum of both."""
    contents = {name: (array.dtype.str, len(array)) for name, array in arrays.items()}
    checksum = xxhash.xxh3_64()
    header = memoryview(json.dumps(contents).encode() + b"\n")
    with path.open("wb") as file:
        for part in (header, *(array.data for array in arrays.values())):
            file.write(part)
            padding = bytes(-file.tell() % _ALIGNMENT)
            file.write(padding)
            checksum.update(part)
            checksum.update(padding)
        file.write(checksum.digest())


def _mapped(path: Path) -> memoryview:
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _copied(path: Path) -> memoryview:
    return np.fromfile(path, np.uint8).data.toreadonly()


def _arrays_in(stored: memoryview) -> dict[str, Ints]:
    if xxhash.xxh3_64_digest(stored[:-8]) != stored[-8:].tobytes():
        raise ValueError("its checksum is wrong")
    header = stored[:_LONGEST_HEADER].tobytes().partition(b"\n")[0] + b"\n"
    arrays, offset = {}, len(header)
    for name, (dtype, count) in json.loads(header).items():
        offset += -offset % _ALIGNMENT
        arrays[name] = np.frombuffer(stored, dtype, count, offset)
        offset += arrays[name].nbytes
    return arrays
