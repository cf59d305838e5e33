"""The statements that make a dataset's tables, in the lake and at a client."""

import re

from catalog.lake.settings import Column, Dataset
from catalog.lake.spark_syntax import hive_type, view_query
from lineage.lake.literals import lines, name

ERRORS, CHANGES = "_errors", "_changes"
ORIGIN = {"_asset": "STRING", "_loaded_at": "TIMESTAMP"}
_OF_AN_ERROR = ORIGIN | {"row": "BIGINT", "errors": "STRING", "cells": "STRING"}
_CLIENT_TYPES = {
    "BOOLEAN": "bit",
    "TINYINT": "smallint",
    "FLOAT": "real",
    "DOUBLE": "float",
    "TIMESTAMP": "datetime2",
    "TIMESTAMP_NTZ": "datetime2",
    "BINARY": "varbinary(max)",
}
_LONGEST_NVARCHAR = 4_000


def table_name(dataset: Dataset, suffix: str = "") -> str:
    return name(dataset.database, dataset.table + suffix)


def stored_type(column: Column) -> str:
    return "BINARY" if column.settings.is_encrypted else hive_type(column.settings.hive_type).sql


def longest(column: Column) -> int:
    """0 if its text may have any length."""
    return max(column.settings.max_len, 0) or hive_type(column.settings.hive_type).length


def definitions(types: dict[str, str]) -> str:
    return f"({lines(f'{name(column)} {kind}' for column, kind in types.items())})"


def create_tables(dataset: Dataset) -> list[str]:
    """They leave what exists as it is."""
    given, statements = (
        dataset.settings,
        [f"CREATE DATABASE IF NOT EXISTS {name(dataset.database)}"],
    )
    if given.view_definition:
        query = view_query(given.view_definition)
        view = f"CREATE OR REPLACE VIEW {table_name(dataset)} AS\n{query}"
        return [*statements, f"USE {name(dataset.database)}", view]
    types = {column.name: stored_type(column) for column in dataset.columns}
    partitions = ", ".join(name(c.name) for c in dataset.columns if c.settings.is_partition_column)
    shapes = {"": types, ERRORS: _OF_AN_ERROR}
    shapes |= {CHANGES: types | ORIGIN} if given.generate_delta_table else {}
    return statements + [
        f"CREATE TABLE IF NOT EXISTS {table_name(dataset, suffix)} {definitions(shape)} "
        f"USING {given.table_format.upper()}"
        + (f" PARTITIONED BY ({partitions})" if partitions and not suffix else "")
        for suffix, shape in shapes.items()
    ]


def client_table(dataset: Dataset) -> str:
    """For SQL Server."""
    rows = [f"{_bracketed(column.name)} {_client_type(column)}" for column in dataset.columns]
    if dataset.keys and not any("(max)" in _client_type(key).lower() for key in dataset.keys):
        rows.append(f"PRIMARY KEY ({', '.join(_bracketed(key.name) for key in dataset.keys)})")
    return f"CREATE TABLE {_bracketed(dataset.table)} ({lines(rows)})"


def _bracketed(text: str) -> str:
    return f"[{text.replace(']', ']]')}]"


def _client_type(column: Column) -> str:
    given, stored = column.settings, stored_type(column)
    if re.search(r"(?i)\bnull$", given.sql_type):
        return given.sql_type
    usual = _CLIENT_TYPES.get(stored, stored.lower())
    if stored == "STRING" or "<" in stored:
        usual = (
            f"nvarchar({longest(column) if 0 < longest(column) <= _LONGEST_NVARCHAR else 'max'})"
        )
    may_be_null = given.is_nullable and not given.is_primary_key
    return f"{given.sql_type or usual} {'NULL' if may_be_null else 'NOT NULL'}"
