"""Moving whole columns between arrays and tables. In arrays, 0 stands for a null reference."""

import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from django.db import models
from django.db.models.expressions import RawSQL

from catalog.arrays import Ints, Rows
from catalog.database.router import catalog_connection

R = TypeVar("R", bound=Rows)

_ROWS_PER_CHUNK = 100_000
_ROWS_PER_STATEMENT = 250


def among(ids: Ints) -> RawSQL:
    """The right side of `__in`, as one parameter however many ids there are."""
    listed = ",".join(map(str, ids.tolist()))
    if catalog_connection().vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::integer[])", [f"{{{listed}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [f"[{listed}]"])


class _Listed(models.Aggregate):
    """A whole column as "1,2,3", which numpy parses far faster than a driver builds rows."""

    template = "group_concat(coalesce(%(expressions)s, 0))"
    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "string_agg(coalesce(%(expressions)s::integer, 0)::text, ',')"
        return self.as_sql(compiler, connection, template=template)


def read_columns(queryset: models.QuerySet[Any], *names: str) -> list[Ints]:
    listed = queryset.aggregate(**{f"all_{n}": _Listed(name) for n, name in enumerate(names)})
    return [np.fromstring(listed.pop(key) or "", np.int32, sep=",") for key in list(listed)]


def read_rows(queryset: models.QuerySet[Any], table: type[R]) -> R:
    return table(*read_columns(queryset, *(field.name for field in fields(table))))


def insert(
    model: type[models.Model],
    columns: Mapping[str, Ints],
    on_rows: Callable[[int], None] = lambda count: None,
) -> None:
    connection = catalog_connection()
    quote = connection.ops.quote_name
    by_name = {field.name: field for field in model._meta.concrete_fields}
    targets = [by_name[name] for name in columns]
    table = f"{quote(model._meta.db_table)} ({', '.join(quote(str(f.column)) for f in targets)})"
    write = _copy if connection.vendor == "postgresql" else _insert_many
    with connection.cursor() as cursor, connection.wrap_database_errors:
        for chunk in _chunks(list(columns.values())):
            write(cursor, table, [field.null for field in targets], chunk)
            on_rows(len(chunk[0]))


def _chunks(columns: list[Ints]) -> Iterator[list[Ints]]:
    for start in range(0, len(columns[0]), _ROWS_PER_CHUNK):
        yield [column[start : start + _ROWS_PER_CHUNK] for column in columns]


def _insert_many(cursor: Any, table: str, nullable: list[bool], columns: list[Ints]) -> None:
    values: list[str] = []
    varying: list[Ints] = []
    for column, null in zip(columns, nullable, strict=True):
        # Binding takes most of the time, so a number that every row shares goes in the text.
        if varying and column.dtype != object and column.min() == column.max():
            values.append("NULL" if null and not column[0] else str(int(column[0])))
        else:
            values.append("nullif(?, 0)" if null else "?")
            varying.append(column)
    row, rows = f"({','.join(values)})", np.column_stack(varying)
    whole = len(rows) - len(rows) % _ROWS_PER_STATEMENT
    for block, size in ((rows[:whole], _ROWS_PER_STATEMENT), (rows[whole:], len(rows) - whole)):
        if len(block):
            statement = f"INSERT INTO {table} VALUES {','.join([row] * size)}"  # noqa: S608
            parameters = (part.tolist() for part in block.reshape(-1, size * len(varying)))
            cursor.connection.executemany(statement, parameters)


def _copy(cursor: Any, table: str, nullable: list[bool], columns: list[Ints]) -> None:
    import pyarrow as pa
    import pyarrow.csv

    arrays = [
        pa.array(column, mask=column == 0 if null else None)
        for column, null in zip(columns, nullable, strict=True)
    ]
    text = io.BytesIO()
    pyarrow.csv.write_csv(
        pa.table(arrays, names=[str(place) for place in range(len(arrays))]),
        text,
        pyarrow.csv.WriteOptions(include_header=False),
    )
    with cursor.cursor.copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
        copy.write(text.getbuffer())


def refresh_statistics(*changed: type[models.Model]) -> None:
    """After a big load PostgreSQL would plan for empty tables until autovacuum came by."""
    connection = catalog_connection()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for model in changed:
                cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
