"""Joins and groupings on integer columns.

A *row* is a position in some columns of equal length, and NO_ROW is the lack of one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[Any]
Mask = NDArray[np.bool_]
Ids = Ints | Sequence[int]

NO_ROW = -1


def ints(values: ArrayLike = ()) -> Ints:
    return np.asarray(values, dtype=np.int32)


@dataclass(frozen=True)
class Rows:
    """A table: each field of a subclass is a column."""

    def columns(self) -> dict[str, Ints]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, selection: Ints | Mask | slice) -> Self:
        return type(self)(**{name: column[selection] for name, column in self.columns().items()})

    @classmethod
    def none(cls) -> Self:
        """The table with no rows."""
        return cls(*(ints() for _ in fields(cls)))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        """The rows of these tables, end to end."""
        columns = {
            field.name: np.concatenate([getattr(table, field.name) for table in tables])
            for field in fields(cls)
        }
        return cls(**columns)


R = TypeVar("R", bound=Rows)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`range(start, start + count)` for each pair, end to end."""
    ends = counts.cumsum()
    positions: Ints = (starts - ends + counts).repeat(counts)
    positions += np.arange(len(positions))
    return positions


@dataclass(frozen=True)
class Groups:
    """Rows grouped by a small integer key, in compressed sparse row form."""

    offsets: Ints  # the rows of key k are rows[offsets[k] : offsets[k + 1]]
    rows: Ints

    @classmethod
    def by(cls, keys: Ints, size: int) -> Self:
        """Group the positions of `keys` by their values, which are all below `size`."""
        offsets = np.zeros(size + 1, np.int32)
        np.cumsum(np.bincount(keys, minlength=size), out=offsets[1:])
        return cls(offsets, _stable_order(keys, size))

    def counts(self, keys: Ints) -> Ints:
        """How many rows each key has."""
        counts: Ints = self.offsets[keys + 1] - self.offsets[keys]
        return counts

    def of(self, keys: Ints) -> Ints:
        """The rows of each key in turn."""
        return self.rows[ranges(self.offsets[keys], self.counts(keys))]


def _stable_order(keys: Ints, size: int) -> Ints:
    """As a stable `np.argsort` of keys from 0 to below `size`, in linear time.

    numpy sorts by radix only what has 16 bits or fewer, so the keys are sorted a half at a time.
    """
    if (keys[:-1] <= keys[1:]).all():
        return np.arange(len(keys), dtype=np.int32)
    by_low_half = np.argsort(keys.astype(np.uint16), kind="stable")
    high_half = (keys >> 16).astype(np.min_scalar_type(size >> 16))
    by_both = np.argsort(high_half[by_low_half], kind="stable")
    return ints(by_low_half)[by_both]


def row_keys(*columns: Ints) -> Ints:
    """One integer for each row, which sorts as the rows do. Values are -1 or more."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        radix = int(column.max(initial=0)) + 2
        if (int(keys.max(initial=0)) + 1) * radix >= 2**63:  # renumber, or they would overflow
            keys = np.unique(keys, return_inverse=True)[1].astype(np.int64)
        keys *= radix
        keys += column
        keys += 1
    return keys


def distinct_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """The first row of each distinct value, in sorted order; and each row's index among those."""
    keys = row_keys(*columns)
    order = np.argsort(keys, kind="stable")  # so that each value's first row leads
    keys = keys[order]
    starts_group = np.ones(len(keys), np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=starts_group[1:])
    group = np.empty(len(keys), np.int32)
    group[order] = starts_group.cumsum(dtype=np.int32) - 1
    return order[starts_group], group


def distinct_rows_in_order(*columns: Ints) -> tuple[Ints, Ints]:
    """As `distinct_rows`, with the values in the order in which they first occur."""
    first, group = distinct_rows(*columns)
    first_in_order, position = number_distinct(first, len(group))
    return first_in_order, position[group]


def distinct_new_rows(rows: R, known: R) -> R:
    """The distinct rows that are not among the known ones."""
    both = rows.joined([known, rows])
    first, _ = distinct_rows(*both.columns().values())
    return both[first[first >= len(known)]]


def rows_among(wanted: Sequence[Ints], among: Sequence[Ints]) -> Mask:
    """For each wanted row, whether `among` has an equal one. Both are lists of columns."""
    return np.not_equal(match_rows(wanted, among), NO_ROW)


def padded(values: Ints, size: int) -> Ints:
    """Lengthen an array with zeros, as for an earlier revision, which has fewer entities."""
    return values if len(values) == size else np.pad(values, (0, size - len(values)))


def match_rows(wanted: Sequence[Ints], among: Sequence[Ints]) -> Ints:
    """For each wanted row, an equal row of `among`, or NO_ROW. Both are lists of columns."""
    count = len(wanted[0])
    if not count or not len(among[0]):
        return np.full(count, NO_ROW, np.int32)
    keys = row_keys(*(np.concatenate(pair) for pair in zip(wanted, among, strict=True)))
    wanted_keys = keys[:count]
    among_keys = keys[count:]
    order = np.argsort(among_keys)
    positions = np.searchsorted(among_keys[order], wanted_keys)
    nearest = order[np.minimum(positions, len(order) - 1)]
    return ints(np.where(among_keys[nearest] == wanted_keys, nearest, NO_ROW))


def pick(values: Ints, rows: Ints, otherwise: int) -> Ints:
    """`values[rows]`, with `otherwise` for NO_ROW."""
    picked: Ints = np.append(values, values.dtype.type(otherwise))[rows]
    return picked


def mask_of(rows: Ints, size: int) -> Mask:
    """A mask of this size that is true at these rows."""
    mask = np.zeros(size, np.bool_)
    mask[rows] = True
    return mask


def number_distinct(values: Ints, size: int) -> tuple[Ints, Ints]:
    """The distinct values, all below `size`, and each value's index among them. No sorting."""
    distinct = np.flatnonzero(mask_of(values, size))
    index = np.empty(size, np.int32)
    index[distinct] = np.arange(len(distinct))
    return distinct, index[values]


def levels_of(parent: Ints) -> list[Ints]:
    """The rows of a forest by depth, roots first. A row in or below a cycle is in no level."""
    children = Groups.by(parent + 1, len(parent) + 1)
    levels = []
    level = children.of(ints([0]))
    while len(level):
        levels.append(level)
        level = children.of(level + 1)
    return levels


def zero_unless(mask: Mask, entities: Ints) -> Ints:
    """Replace with 0, which is no entity, each id at which the mask is false."""
    return np.where(mask[entities], entities, 0)
