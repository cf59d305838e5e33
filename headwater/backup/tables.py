"""One table, to and from a member of the zip."""

import base64
import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import numpy as np
from django.db import connections, models, router

from catalog.database.bulk import insert, read_columns

Table = type[models.Model]

_ROWS_PER_CHUNK = 20_000
_IDS_PER_CHUNK = 500_000
_ALL_NUMBERS = ("catalog.entity", "catalog.claim", "catalog.edge", "catalog.redirect")


def member_name(table: Table) -> str:
    label = table._meta.label_lower
    return f"tables/{label}.{'npy' if label in _ALL_NUMBERS else 'jsonl'}"


def column_names(table: Table) -> list[str]:
    return [field.name for field in table._meta.concrete_fields]


def dump(table: Table, file: IO[bytes]) -> int:
    """The big tables go as arrays, a block of ids at a time; the others as a row to a line."""
    rows, names, count = table._base_manager.order_by("pk"), column_names(table), 0
    if table._meta.label_lower in _ALL_NUMBERS:
        last = rows.aggregate(last=models.Max("pk"))["last"] or 0
        for start in range(0, last + 1, _IDS_PER_CHUNK):
            block = np.array(
                read_columns(rows.filter(pk__gte=start, pk__lt=start + _IDS_PER_CHUNK), *names)
            )
            np.save(file, block)
            count += block.shape[1]
        return count
    for chunk in _chunks(rows.values_list(*names).iterator(_ROWS_PER_CHUNK)):
        file.write("".join(json.dumps(row, default=_as_text) + "\n" for row in chunk).encode())
        count += len(chunk)
    return count


def load(table: Table, names: list[str], count: int, file: IO[bytes]) -> None:
    if table._meta.label_lower in _ALL_NUMBERS:
        while count > 0:
            block = np.lib.format.read_array(file)
            insert(table, dict(zip(names, block, strict=True)))
            count -= block.shape[1]
        return
    # Not bulk_create, which would give auto_now fields the time of the restore.
    connection = connections[router.db_for_write(table)]
    by_name, quote = (
        {field.name: field for field in table._meta.concrete_fields},
        connection.ops.quote_name,
    )
    fields = [by_name[name] for name in names]
    columns, marks = (
        ", ".join(quote(str(field.column)) for field in fields),
        ", ".join(["%s"] * len(fields)),
    )
    with connection.cursor() as cursor:
        for lines in _chunks(iter(file)):
            cursor.executemany(
                f"INSERT INTO {quote(table._meta.db_table)} ({columns}) VALUES ({marks})",  # noqa: S608
                [
                    [
                        f.get_db_prep_save(f.to_python(v), connection)
                        for f, v in zip(fields, json.loads(line), strict=True)
                    ]
                    for line in lines
                ],
            )


def _as_text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _chunks(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while chunk := list(islice(rows, _ROWS_PER_CHUNK)):
        yield chunk
