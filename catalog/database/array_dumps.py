"""Dumps a big table of integers as numpy's .npy blocks, and loads it again, for backups."""

from typing import IO, Any

import numpy as np
from django.db import models

from catalog.database.bulk import insert, read_columns

_IDS_PER_BLOCK = 500_000


def dump_arrays(rows: models.QuerySet[Any], field_names: list[str], file: IO[bytes]) -> int:
    """Write a block for each range of ids, with an array for each field. Returns the row count."""
    last_id = rows.aggregate(last=models.Max("pk"))["last"] or 0
    count = 0
    for start in range(0, last_id + 1, _IDS_PER_BLOCK):
        in_range = rows.filter(pk__gte=start, pk__lt=start + _IDS_PER_BLOCK)
        block = np.array(read_columns(in_range, *field_names))
        np.save(file, block)
        count += block.shape[1]
    return count


def load_arrays(
    model: type[models.Model], field_names: list[str], count: int, file: IO[bytes]
) -> None:
    """Insert the `count` rows that `dump_arrays` wrote."""
    while count > 0:
        block = np.lib.format.read_array(file)
        insert(model, dict(zip(field_names, block, strict=True)))
        count -= block.shape[1]
