"""Writes one table to a member of a backup's zip, and loads it again.

A backup names tables and columns after the database, so renaming a model or a field in Python
does not change it.
"""

import base64
import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.db import connections, models, router

from catalog.database.array_dumps import dump_arrays, load_arrays

Table = type[models.Model]

_ROWS_PER_CHUNK = 20_000
# These are big and hold only integers, so they go as arrays. The others go as a row to a line.
_ARRAY_TABLES = ("catalog.entity", "catalog.claim", "catalog.edge", "catalog.redirect")


def table_name(table: Table) -> str:
    """The table's name in a backup: `catalog_run` is "catalog.run"."""
    app = table._meta.app_label
    if table._meta.db_table.startswith(f"{app}_"):
        return f"{app}.{table._meta.db_table.removeprefix(f'{app}_')}"
    return table._meta.label_lower  # Django's own, such as django_session


def member_name(table: Table) -> str:
    name = table_name(table)
    extension = "npy" if name in _ARRAY_TABLES else "jsonl"
    return f"tables/{name}.{extension}"


def column_names(table: Table) -> list[str]:
    return list(_fields_by_column_name(table))


def _fields_by_column_name(table: Table) -> dict[str, "models.Field[Any, Any]"]:
    """The fields by their names in a backup, where a foreign key's column lacks its `_id`."""
    fields = {}
    for field in table._meta.concrete_fields:
        column = str(field.column)
        fields[column.removesuffix("_id") if field.is_relation else column] = field
    return fields


def dump(table: Table, file: IO[bytes]) -> int:
    """Write all the table's rows, and return how many there were."""
    rows = table._base_manager.order_by("pk")
    field_names = [field.name for field in table._meta.concrete_fields]
    if table_name(table) in _ARRAY_TABLES:
        return dump_arrays(rows, field_names, file)
    count = 0
    for chunk in _chunks(rows.values_list(*field_names).iterator(_ROWS_PER_CHUNK)):
        file.write("".join(json.dumps(row, default=_as_text) + "\n" for row in chunk).encode())
        count += len(chunk)
    return count


def load(table: Table, columns: list[str], count: int, file: IO[bytes]) -> None:
    """Insert the `count` rows that `dump` wrote, whose values are in the order of `columns`."""
    by_column_name = _fields_by_column_name(table)
    fields = [by_column_name[name] for name in columns]
    if table_name(table) in _ARRAY_TABLES:
        load_arrays(table, [field.name for field in fields], count, file)
    else:
        _load_lines(table, fields, file)


def _load_lines(table: Table, fields: list["models.Field[Any, Any]"], file: IO[bytes]) -> None:
    # Not bulk_create, which would give auto_now fields the time of the restore.
    connection = connections[router.db_for_write(table)]
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    parameters = ", ".join("%s" for _ in fields)
    statement = f"INSERT INTO {quote(table._meta.db_table)} ({columns}) VALUES ({parameters})"  # noqa: S608

    def values_in(line: bytes) -> list[Any]:
        return [
            field.get_db_prep_save(field.to_python(value), connection)
            for field, value in zip(fields, json.loads(line), strict=True)
        ]

    with connection.cursor() as cursor:
        for lines in _chunks(iter(file)):
            cursor.executemany(statement, [values_in(line) for line in lines])


def _as_text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _chunks(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while chunk := list(islice(rows, _ROWS_PER_CHUNK)):
        yield chunk
