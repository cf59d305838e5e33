"""Looks up stored texts by id, and their ids by text."""

import zlib
from collections.abc import Iterable

import numpy as np
from django.db.models import Q

from catalog.arrays import Ints
from catalog.database.plain_sql import fetch_among
from catalog.models.entities import Text


def checksums(values: Iterable[str]) -> Ints:
    """The `checksum` column for these texts, which is the same in any letter case."""
    folded = (value.casefold().encode(errors="replace") for value in values)
    return np.fromiter(map(zlib.crc32, folded), np.uint32).view(np.int32)


def texts_by_id(ids: Ints) -> dict[int, str]:
    return dict(fetch_among("SELECT id, value FROM catalog_text WHERE id IN", np.unique(ids)))


def texts_like(kind: Text.Kind, values: Iterable[str]) -> dict[str, int]:
    """The ids of the stored texts that equal one of these in any letter case, and of a few more."""
    alike = "SELECT value, id FROM catalog_text WHERE kind = %s AND checksum IN"
    return dict(fetch_among(alike, np.unique(checksums(values)), int(kind)))


def has_property(names: Iterable[str]) -> Q:
    """Matches the JSON of the property sets that have one of these names, in any letter case."""
    return Q(*(Q(value__icontains=f'"{name}":[') for name in names), _connector=Q.OR)
