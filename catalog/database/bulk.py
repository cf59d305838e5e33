"""Moves whole columns between arrays and tables. In arrays, 0 stands for a null reference."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from functools import partial
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connections, models, transaction
from django.db.models.expressions import RawSQL

from catalog.arrays import Ints, Rows, ints
from catalog.database.copy_data import Target, encode
from catalog.database.router import catalog_connection
from catalog.models.fields import Numbered

R = TypeVar("R", bound=Rows)
T = TypeVar("T")
U = TypeVar("U")

_ROWS_PER_CHUNK = 100_000
_ROWS_PER_STATEMENT = 500
# A whole column as "1,2,3", which numpy parses far faster than a driver builds rows.
_LISTED = {
    "sqlite": "group_concat(coalesce({}, 0))",
    "postgresql": "string_agg(coalesce({}::integer, 0)::text, ',')",
}


def among(ids: Ints) -> RawSQL:
    """The right side of `__in`, as one parameter however many ids there are."""
    listed = ",".join(map(str, ids.tolist()))
    if catalog_connection().vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::integer[])", [f"{{{listed}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [f"[{listed}]"])


def read_columns(queryset: models.QuerySet[Any], *names: str) -> list[Ints]:
    """Read these integer fields of every row in one query, as an array each."""
    connection = connections[queryset.db]
    query = queryset.values_list(*names).query
    query.clear_ordering(force=False)
    try:
        rows, parameters = query.get_compiler(connection=connection).as_sql()
    except EmptyResultSet:
        return [ints() for _ in names]
    aliases = [f"column_{position}" for position in range(len(names))]
    aggregates = ", ".join(map(_LISTED[connection.vendor].format, aliases))
    statement = f"WITH found ({', '.join(aliases)}) AS ({rows}) SELECT {aggregates} FROM found"  # noqa: S608
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        listed = list(cursor.fetchone())
    # Popping frees each long text as soon as it is parsed.
    return [np.fromstring(listed.pop(0) or "", np.int32, sep=",") for _ in names]


def read_rows(queryset: models.QuerySet[Any], row_type: type[R]) -> R:
    """Read the columns that `row_type` has."""
    names = [field.name for field in fields(row_type)]
    return row_type(*read_columns(queryset, *names))


def insert(
    model: type[models.Model],
    columns: Mapping[str, Ints],
    on_rows: Callable[[int], None] = lambda count: None,
) -> None:
    """Insert rows given as a column for each field name, telling `on_rows` of each chunk."""
    connection = catalog_connection()
    if connection.vendor == "sqlite" and _has_next_ids(model, columns["id"]):
        # SQLite gives these very ids by itself, and then need not look whether they are taken.
        columns = {name: column for name, column in columns.items() if name != "id"}
    quote = connection.ops.quote_name
    by_name = {field.name: field for field in model._meta.concrete_fields}
    filled = [by_name[name] for name in columns]
    column_names = ", ".join(quote(str(field.column)) for field in filled)
    table = f"{quote(model._meta.db_table)} ({column_names})"
    chunks = list(_chunks(list(columns.values())))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            targets = [Target(str(field.db_type(connection)), field.null) for field in filled]
            encodings = _one_ahead(partial(encode, targets), chunks)
            for chunk, (data_format, data) in zip(chunks, encodings, strict=True):
                with cursor.cursor.copy(f"COPY {table} FROM STDIN (FORMAT {data_format})") as copy:
                    copy.write(data)
                on_rows(len(chunk[0]))
        else:
            nullable = [field.null for field in filled]
            for chunk in chunks:
                _insert_many(cursor, table, nullable, chunk)
                on_rows(len(chunk[0]))


def _has_next_ids(model: type[models.Model], ids: Ints) -> bool:
    """Whether many rows are numbered on from the table's last."""
    if len(ids) < _ROWS_PER_STATEMENT or not issubclass(model, Numbered):
        return False
    return bool(ids[0] == model.next_id() and (np.diff(ids) == 1).all())


def _chunks(columns: list[Ints]) -> Iterator[list[Ints]]:
    for start in range(0, len(columns[0]), _ROWS_PER_CHUNK):
        yield [column[start : start + _ROWS_PER_CHUNK] for column in columns]


def _insert_many(cursor: Any, table: str, nullable: list[bool], columns: list[Ints]) -> None:
    """Insert on SQLite, with many rows to a statement."""
    values: list[str] = []
    varying: list[Ints] = []
    for column, null in zip(columns, nullable, strict=True):
        # Binding takes most of the time, so a number that every row shares goes in the text.
        if varying and column.dtype != object and column.min() == column.max():
            values.append("NULL" if null and not column[0] else str(int(column[0])))
        else:
            values.append("nullif(?, 0)" if null and not column.all() else "?")
            varying.append(column)
    row_sql = f"({','.join(values)})"

    def execute(block: Ints, rows_per_statement: int) -> None:
        if len(block):
            all_values = ",".join(repeat(row_sql, rows_per_statement))
            statement = f"INSERT INTO {table} VALUES {all_values}"  # noqa: S608
            parameters = block.reshape(-1, rows_per_statement * len(varying))
            cursor.connection.executemany(statement, (part.tolist() for part in parameters))

    rows = np.column_stack(varying)
    left_over = len(rows) % _ROWS_PER_STATEMENT
    execute(rows[: len(rows) - left_over], _ROWS_PER_STATEMENT)
    execute(rows[len(rows) - left_over :], left_over)


def _one_ahead(function: Callable[[T], U], items: list[T]) -> Iterator[U]:
    """As `map`, but a thread works out the next result while the caller uses this one."""
    if not items:
        return
    result = function(items[0])
    with ThreadPoolExecutor(1) as thread:
        for item in items[1:]:
            following = thread.submit(function, item)
            yield result
            result = following.result()
    yield result


def refresh_statistics(*changed: type[models.Model], roughly: bool = False) -> None:
    """Analyse tables after a big load, or PostgreSQL plans for empty ones until autovacuum runs.

    `roughly` takes a tenth of the usual sample, for a load so big that autovacuum will follow it.
    """
    connection = catalog_connection()
    if connection.vendor == "postgresql":
        with transaction.atomic(using=connection.alias), connection.cursor() as cursor:
            if roughly:
                cursor.execute("SET LOCAL default_statistics_target = 10")
            for model in changed:
                cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
