"""Saves a dataclass of numpy arrays as an Arrow file, and opens it again without copying.

A file is an Arrow IPC stream of one row, with a list column for each array, followed by a
checksum. Arrow has no checksum of its own, and would read damaged numbers as sound ones.
"""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_type_hints

import numpy as np
import pyarrow as pa
import xxhash

from catalog.arrays import Ints

T = TypeVar("T")

_CHECKSUM_BYTES = 8


def write_arrays(path: Path, value: Any, *, final_name: str) -> None:
    """Write the dataclass to `path`. It can be read once the file is renamed to `final_name`."""
    columns = []
    schema = []
    for name, array in _flatten(value):
        column = _as_list_column(array)
        columns.append(column)
        schema.append(pa.field(name, column.type, metadata={"dtype": array.dtype.str}))
    row = pa.record_batch(columns, schema=pa.schema(schema))
    with path.open("wb") as file:
        output = _ChecksummedOutput(file, final_name)
        with pa.ipc.new_stream(output, row.schema) as writer:
            writer.write_batch(row)
        file.write(output.checksum.digest())


def read_arrays(path: Path, value_type: type[T], *, mapped: bool) -> T:
    """Open a file as read-only arrays, which share a memory map or one copy of the file.

    Raises OSError or ValueError unless the file is just as it was written under this name.
    """
    contents = _mapped(path) if mapped else pa.py_buffer(np.fromfile(path, np.uint8))
    stream = contents[:-_CHECKSUM_BYTES]
    checksum = xxhash.xxh3_64_digest(stream, seed=_checksum_seed(path.name))
    if checksum != contents[-_CHECKSUM_BYTES:].to_pybytes():
        raise ValueError("its checksum is wrong")
    row = pa.ipc.open_stream(stream).read_next_batch()
    arrays = {
        field.name: column.values.to_numpy().view(field.metadata[b"dtype"].decode())
        for field, column in zip(row.schema, row.columns, strict=True)
    }
    value: T = _assemble(value_type, arrays)
    return value


def _checksum_seed(file_name: str) -> int:
    """The checksum covers the name too, so that a sound file under another's name is refused."""
    return xxhash.xxh3_64_intdigest(file_name.encode())


class _ChecksummedOutput:
    """A file for Arrow to write to, which keeps the checksum of all that was written."""

    closed = False

    def __init__(self, file: BinaryIO, file_name: str) -> None:
        self._file = file
        self.checksum = xxhash.xxh3_64(seed=_checksum_seed(file_name))

    def write(self, data: bytes) -> int:
        self.checksum.update(data)
        return self._file.write(data)


def _mapped(path: Path) -> pa.Buffer:
    with pa.memory_map(str(path)) as file:
        return file.read_buffer()


def _as_list_column(array: Ints) -> pa.Array:
    if array.dtype == np.bool_:
        array = array.view(np.uint8)  # Arrow packs booleans into bits, which numpy cannot map
    return pa.LargeListArray.from_arrays([0, len(array)], pa.array(array))


def _flatten(value: Any, prefix: str = "") -> Iterator[tuple[str, Ints]]:
    """Each array in nested dataclasses, with a dotted name such as `tree.children.rows`."""
    for field in fields(value):
        member = getattr(value, field.name)
        if is_dataclass(member):
            yield from _flatten(member, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, member


def _assemble(value_type: Any, arrays: dict[str, Ints], prefix: str = "") -> Any:
    """Put together what `_flatten` took apart."""
    members = {}
    for name, member_type in get_type_hints(value_type).items():
        if isinstance(member_type, type) and is_dataclass(member_type):
            members[name] = _assemble(member_type, arrays, f"{prefix}{name}.")
        else:
            members[name] = arrays[prefix + name]
    return value_type(**members)
