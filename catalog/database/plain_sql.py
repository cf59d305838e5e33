"""Runs the few queries that nearly every request repeats.

Django takes longer to build one of these than the database takes to answer it.
"""

from typing import Any

from catalog.arrays import Ints
from catalog.database.bulk import among
from catalog.database.router import catalog_connection


def fetch(statement: str, *parameters: Any) -> list[Any]:
    """The rows of a query on the catalog's tables, as the driver gives them."""
    with catalog_connection().cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def fetch_among(start: str, ids: Ints, *parameters: Any) -> list[Any]:
    """As `fetch`, for a query that ends with `IN`, after which the ids are put."""
    if not len(ids):
        return []
    listed = among(ids)
    return fetch(f"{start} ({listed.sql})", *parameters, *listed.params)
