"""Which stored entities do not fit their type's attributes."""

from collections.abc import Iterable, Iterator

import numpy as np

from catalog.arrays import Groups, Ints, distinct_rows, ints
from catalog.batch.properties import decode
from catalog.snapshot.loader import Snapshot
from catalog.types.tree import TypeTree
from catalog.types.values import faults_in


def misfits(snapshot: Snapshot, types: Iterable[int]) -> Iterator[tuple[Ints, dict[str, str]]]:
    """Groups of entities of these types, each with its fault for each attribute."""
    tree, state = TypeTree(), snapshot.state
    definitions = {t: found for t in tree.descendants(types) if (found := tree.attributes_of(t))}
    entities = np.flatnonzero(state.alive & np.isin(state.type, list(definitions)))
    if not len(entities):
        return
    sets = snapshot.properties(entities)
    first, group = distinct_rows(state.type[entities], sets.of_entity)
    members = Groups.by(group, len(first))
    for number, row in enumerate(first.tolist()):
        properties = decode(sets.texts[sets.of_entity[row]])
        if faults := faults_in(definitions[state.type[entities[row]]], properties):
            yield entities[members.of(ints([number]))], faults
