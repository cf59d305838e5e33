"""Joining rows by their ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog import limits
from catalog.arrays import NO_ROW, Ints, Mask, ints
from lineage.formats.manta.sheets import Sheet
from lineage.formats.tables import as_mask, is_empty


def rows_with(wanted: pa.Array, ids: pa.Array) -> Ints:
    """The first row that has each id, or NO_ROW."""
    if not len(wanted):
        return ints()
    return ints(pc.index_in(wanted, value_set=ids).fill_null(NO_ROW)).copy()


def with_sound_ids(sheet: Sheet, *, may_be_empty: bool = False) -> Sheet:
    """Without the rows whose id is missing or was already used."""
    ids = sheet.word("id")
    missing = is_empty(ids)
    if not may_be_empty:
        sheet.report(missing, f"The {sheet.kind} has no id.")
    first = rows_with(ids, ids)
    repeated = (first != np.arange(len(ids))) & ~missing
    earlier_line = pa.array(sheet.table.lines[first])
    sheet.report(repeated, "The id {} is repeated: line {} has it too.", ids, earlier_line)
    return sheet.where(~repeated & (may_be_empty | ~missing))


def unusable_names(sheet: Sheet) -> Mask:
    names = sheet.text("name")
    missing = is_empty(names)
    too_long = as_mask(pc.greater(pc.binary_length(names), limits.NAME_BYTES))
    sheet.report(missing, f"The {sheet.kind.replace('_', ' ')} has no name.")
    sheet.report(too_long, f"The name is over the limit of {limits.in_words(limits.NAME_BYTES)}.")
    return missing | too_long
