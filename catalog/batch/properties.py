"""Property sets: all properties of one claim as one JSON text, the same text for equal sets."""

import json
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.arrays import NO_ROW, Ints, distinct_rows, ints

Properties = dict[str, list[str]]

_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def encode(pairs: Iterable[tuple[str, str]]) -> str:
    """The text of the set that has these names and values."""
    values = defaultdict(set)
    for name, value in pairs:
        values[name].add(value)
    return _ENCODER.encode({name: sorted(distinct) for name, distinct in values.items()})


def decode(text: str) -> Properties:
    properties: Properties = json.loads(text)
    return properties


def union(*texts: str) -> str:
    """Combine sets so that each property has its values from all of them."""
    return encode(
        (name, value) for text in texts for name, values in decode(text).items() for value in values
    )


def overlaid(*texts: str) -> str:
    """Combine sets so that each property comes whole from the last one that has it."""
    properties: Properties = {}
    for text in texts:
        properties |= decode(text)
    return _ENCODER.encode(properties)


def factorise(column: pa.Array | pa.ChunkedArray) -> tuple[Ints, list[str]]:
    """Each text's position in a list of the distinct ones, and that list."""
    encoded = column.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):  # joining the codes copies less than the texts would
        encoded = encoded.combine_chunks()
    return ints(encoded.indices), encoded.dictionary.to_pylist()


def property_sets(table: pa.Table, owner_of_row: Ints, owners: int) -> tuple[Ints, list[str]]:
    """Gather a batch's table of properties into a set for each entity, or for each edge.

    Returns each owner's position in a list of the distinct sets, or NO_ROW; and that list.
    """
    owner = owner_of_row[ints(table["owner"])]
    kept = owner != NO_ROW
    set_of_owner = np.full(owners, NO_ROW, np.int32)
    if not kept.any():
        return set_of_owner, []
    name, names = factorise(table["name"].filter(kept))
    value, values = factorise(table["value"].filter(kept))
    first_of_pair, pair = distinct_rows(name, value)
    pairs = [
        (names[name_code], values[value_code])
        for name_code, value_code in zip(
            name[first_of_pair].tolist(), value[first_of_pair].tolist(), strict=True
        )
    ]
    order, _ = distinct_rows(owner[kept], pair)
    described, starts = np.unique(owner[kept][order], return_index=True)
    # Spelling a set as "3,17" lets Arrow find the distinct ones; only those reach Python.
    members = pa.ListArray.from_arrays(
        ints(np.append(starts, len(order))), pa.array(pair[order]).cast(pa.string())
    )
    set_of_owner[described], spellings = factorise(pc.binary_join(members, ","))
    sets = [encode(pairs[int(member)] for member in spelling.split(",")) for spelling in spellings]
    return set_of_owner, sets
