"""Quicker forms of some array operations, for tiny arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from catalog.arrays import Ints, Mask, Rows

_TINY = 10_000  # pairs


@dataclass(frozen=True)
class FewRows(Rows):
    """A table that mostly has few rows or none. A long migration makes thousands of them."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, selection: Ints | Mask | slice) -> Self:
        if not len(self):
            return self
        return type(self)(*[column[selection] for column in vars(self).values()])

    @classmethod
    @cache
    def none(cls) -> Self:
        return super().none()

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        filled = [table for table in tables if len(table)] or [cls.none()]
        return filled[0] if len(filled) == 1 else super().joined(filled)


def is_among(values: Ints, others: Ints) -> Mask:
    """As `np.isin`, which takes long to choose its method where the arrays are tiny."""
    if len(values) * len(others) > _TINY:
        return np.isin(values, others)
    found: Mask = (values[:, None] == others).any(axis=1)
    return found


def without(values: Ints, others: Ints) -> Ints:
    """As `np.setdiff1d`: the distinct values that are not among the others."""
    kept = values[~is_among(values, others)]
    return np.unique(kept) if len(kept) > 1 else kept
