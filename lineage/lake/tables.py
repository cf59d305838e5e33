"""Writes the statements that create a dataset's tables, in the lake and at a client."""

import re

from catalog.lake.settings import Column, Dataset
from catalog.lake.spark_syntax import parse_hive_type, view_query
from lineage.lake.literals import identifier, indented_list

# The suffixes of the tables that hold a dataset's rejected rows, and each load's new rows.
ERRORS = "_errors"
CHANGES = "_changes"
ORIGIN_COLUMNS = {"_asset": "STRING", "_loaded_at": "TIMESTAMP"}
_ERROR_COLUMNS = ORIGIN_COLUMNS | {"row": "BIGINT", "errors": "STRING", "cells": "STRING"}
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
    return identifier(dataset.database, dataset.table + suffix)


def stored_types(dataset: Dataset) -> dict[str, str]:
    """The type of each column in the lake's table, by name."""
    return {column.name: _stored_type(column) for column in dataset.columns}


def max_length(column: Column) -> int:
    """The most characters that the column's text may have, or 0 if there is no limit."""
    return max(column.settings.max_len, 0) or parse_hive_type(column.settings.hive_type).length


def column_definitions(types: dict[str, str]) -> str:
    definitions = [f"{identifier(name)} {sql_type}" for name, sql_type in types.items()]
    return f"({indented_list(definitions)})"


def create_tables(dataset: Dataset) -> list[str]:
    """The statements that create the dataset's view, or those of its tables that are missing."""
    settings = dataset.settings
    database = identifier(dataset.database)
    create_database = f"CREATE DATABASE IF NOT EXISTS {database}"
    if settings.view_definition:
        query = view_query(settings.view_definition)
        create_view = f"CREATE OR REPLACE VIEW {table_name(dataset)} AS\n{query}"
        return [create_database, f"USE {database}", create_view]

    types = stored_types(dataset)
    create_table = _create_table(dataset, "", types)
    if dataset.partition_columns:
        names = ", ".join(identifier(column.name) for column in dataset.partition_columns)
        create_table += f" PARTITIONED BY ({names})"
    statements = [create_database, create_table, _create_table(dataset, ERRORS, _ERROR_COLUMNS)]
    if settings.generate_delta_table:
        statements.append(_create_table(dataset, CHANGES, types | ORIGIN_COLUMNS))
    return statements


def client_table(dataset: Dataset) -> str:
    """The statement that creates the dataset's table in a client's SQL Server."""
    rows = [f"{_bracketed(column.name)} {_client_type(column)}" for column in dataset.columns]
    has_unbounded_key = any("(max)" in _client_type(key).lower() for key in dataset.keys)
    if dataset.keys and not has_unbounded_key:
        rows.append(f"PRIMARY KEY ({', '.join(_bracketed(key.name) for key in dataset.keys)})")
    return f"CREATE TABLE {_bracketed(dataset.table)} ({indented_list(rows)})"


def _create_table(dataset: Dataset, suffix: str, types: dict[str, str]) -> str:
    return (
        f"CREATE TABLE IF NOT EXISTS {table_name(dataset, suffix)} {column_definitions(types)} "
        f"USING {dataset.settings.table_format.upper()}"
    )


def _stored_type(column: Column) -> str:
    if column.settings.is_encrypted:
        return "BINARY"
    return parse_hive_type(column.settings.hive_type).sql


def _client_type(column: Column) -> str:
    """The column's type in SQL Server, with NULL or NOT NULL."""
    settings = column.settings
    if re.search(r"(?i)\bnull$", settings.sql_type):
        return settings.sql_type
    sql_type = settings.sql_type or _default_client_type(column)
    may_be_null = settings.is_nullable and not settings.is_primary_key
    return f"{sql_type} NULL" if may_be_null else f"{sql_type} NOT NULL"


def _default_client_type(column: Column) -> str:
    stored = _stored_type(column)
    is_nested = "<" in stored
    if stored == "STRING" or is_nested:
        length = max_length(column)
        return f"nvarchar({length})" if 0 < length <= _LONGEST_NVARCHAR else "nvarchar(max)"
    return _CLIENT_TYPES.get(stored, stored.lower())


def _bracketed(name: str) -> str:
    return f"[{name.replace(']', ']]')}]"
