"""Joins rows by their ids, and checks ids and names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog import limits
from catalog.arrays import NO_ROW, Ints, Mask, ints
from lineage.formats.manta.sheets import Sheet
from lineage.formats.tables import as_mask, is_empty


class IdIndex:
    """Finds the rows of a column of ids."""

    def __init__(self, ids: pa.Array) -> None:
        self._ids = ids
        self._numbers = _as_numbers(ids)
        self._row_of_number: Ints | None = None
        # Exports number their rows, and indexing an array is ten times faster than hashing text.
        if len(ids) and self._numbers.min() >= 0 and self._numbers.max() < 20 * len(ids):
            self._row_of_number = np.full(self._numbers.max() + 2, NO_ROW, np.int32)
            self._row_of_number[self._numbers[::-1]] = np.arange(len(ids))[::-1]

    def rows_with(self, wanted: pa.Array) -> Ints:
        """Return, for each wanted id, the first row that has it, or NO_ROW.

        A spreadsheet may write `3` as `3.0` in some columns. That counts where none fits exactly.
        """
        rows = self._rows_with_same_text(wanted)
        unfound = np.flatnonzero(rows == NO_ROW)
        numbers = _without_point_zero(wanted.take(unfound))
        is_number = as_mask(pc.ascii_is_decimal(numbers))
        if is_number.any():
            respelled = IdIndex(_without_point_zero(self._ids))
            rows[unfound[is_number]] = respelled._rows_with_same_text(numbers.filter(is_number))
        return rows

    def _rows_with_same_text(self, wanted: pa.Array) -> Ints:
        if not len(wanted):
            return ints()
        if self._row_of_number is None:
            return ints(pc.index_in(wanted, value_set=self._ids).fill_null(NO_ROW)).copy()
        numbers = self._numbers if wanted is self._ids else _as_numbers(wanted)
        return ints(self._row_of_number[np.minimum(numbers, len(self._row_of_number) - 1)])


def rows_with(wanted: pa.Array, ids: pa.Array) -> Ints:
    """As `IdIndex.rows_with`, for ids that are searched only once."""
    return IdIndex(ids).rows_with(wanted) if len(wanted) else ints()


def _without_point_zero(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"^(\d+)\.0+$", r"\1")


def _as_numbers(texts: pa.Array) -> Ints:
    """Convert ids to numbers, with -1 for all but plain ones: `007` is another id than `7`."""
    length = ints(pc.binary_length(texts))
    plain = as_mask(pc.ascii_is_decimal(texts)) & (length < 10)
    plain &= (length == 1) | ~as_mask(pc.starts_with(texts, "0"))
    numbers = np.full(len(texts), -1, np.int32)
    numbers[plain] = ints((texts if plain.all() else texts.filter(plain)).cast(pa.int32()))
    return numbers


def with_valid_ids(sheet: Sheet, *, may_be_empty: bool = False) -> tuple[Sheet, IdIndex]:
    """Return the rows whose id is neither missing nor repeated, and an index of their ids.

    The others are listed as problems.
    """
    ids = sheet.trimmed("id")
    index = IdIndex(ids)
    missing = is_empty(ids)
    if not may_be_empty:
        sheet.add_problems(missing, f"The {sheet.kind} has no id.")
    first = index.rows_with(ids)
    repeated = (first != np.arange(len(ids))) & ~missing
    earlier_line = pa.array(sheet.table.lines[first])
    sheet.add_problems(repeated, "The id {} is repeated: line {} has it too.", ids, earlier_line)
    valid = sheet.where(~repeated & (may_be_empty | ~missing))
    return valid, index if valid is sheet else IdIndex(valid.trimmed("id"))


def check_names(sheet: Sheet) -> Mask:
    """Return a mask of the rows whose name is missing or too long, and list them as problems."""
    names = sheet.text("name")
    missing = is_empty(names)
    too_long = as_mask(pc.greater(pc.binary_length(names), limits.NAME_BYTES))
    sheet.add_problems(missing, f"The {sheet.kind.replace('_', ' ')} has no name.")
    sheet.add_problems(
        too_long, f"The name is over the limit of {limits.format_size(limits.NAME_BYTES)}."
    )
    return missing | too_long
