"""Finds the stored entities that do not fit their type's attributes."""

from collections.abc import Iterable, Iterator

import numpy as np

from catalog.arrays import Groups, Ints, distinct_rows, ints
from catalog.batch.properties import decode
from catalog.snapshot.loader import Snapshot
from catalog.types.tree import TypeTree
from catalog.types.values import faults_in


def misfits(snapshot: Snapshot, types: Iterable[int]) -> Iterator[tuple[Ints, dict[str, str]]]:
    """The entities of these types and their subtypes that do not fit, in the whole catalog.

    Entities with the same type and properties come as one group, with a message for each
    attribute that they do not satisfy.
    """
    tree = TypeTree()
    state = snapshot.state
    definitions = {type_id: tree.attributes_of(type_id) for type_id in tree.descendants(types)}
    types_to_check = [type_id for type_id in definitions if definitions[type_id]]
    entities = np.flatnonzero(state.alive & np.isin(state.type, types_to_check))
    if not len(entities):
        return
    merged = snapshot.properties(entities)
    first_rows, group_of_row = distinct_rows(state.type[entities], merged.of_entity)
    rows_by_group = Groups.by(group_of_row, len(first_rows))
    for group, row in enumerate(first_rows.tolist()):
        properties = decode(merged.texts[merged.of_entity[row]])
        if faults := faults_in(definitions[state.type[entities[row]]], properties):
            yield entities[rows_by_group.of(ints([group]))], faults
