"""Which stored entities do not fit their type's attributes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from catalog.access.gate import full_view
from catalog.arrays import Groups, Ints, distinct_rows, ints
from catalog.batch.properties import decode
from catalog.entities.describe import describe
from catalog.errors import HeadwaterError
from catalog.snapshot.loading import Snapshot
from catalog.snapshot.property_sets import property_sets_of
from catalog.types.tree import TypeTree
from catalog.types.values import faults_in
from catalog.words import counted

_EXAMPLES = 5


def misfits(snapshot: Snapshot, types: Iterable[int]) -> Iterator[tuple[Ints, dict[str, str]]]:
    """Groups of entities of these types, each with its fault for each attribute."""
    tree, state = TypeTree(), snapshot.state
    definitions = {t: found for t in tree.with_below(types) if (found := tree.attributes_of(t))}
    entities = np.flatnonzero(state.alive & np.isin(state.type, list(definitions)))
    if not len(entities):
        return
    sets = property_sets_of(snapshot, entities)
    first, group = distinct_rows(state.type[entities], sets.of_entity)
    members = Groups.by(group, len(first))
    for number, row in enumerate(first.tolist()):
        properties = decode(sets.texts[sets.of_entity[row]])
        if faults := faults_in(definitions[state.type[entities[row]]], properties):
            yield entities[members.of(ints([number]))], faults


@contextmanager
def keeping_entities_valid(types: list[int]) -> Iterator[None]:
    """Use it under the write lock, around a change that touches these types."""
    view = full_view()
    before = {
        (int(group[0]), name) for group, faults in misfits(view.snapshot, types) for name in faults
    }
    yield
    broken = [
        (group, new[0])
        for group, faults in misfits(view.snapshot, types)
        if (new := [fault for name, fault in faults.items() if (int(group[0]), name) not in before])
    ]
    if broken:
        examples = [
            (entity, fault) for group, fault in broken[:_EXAMPLES] for entity in group[:_EXAMPLES]
        ][:_EXAMPLES]
        named = describe(view, [entity for entity, _ in examples])
        lines = (
            f"\n  {entity.path}: {fault}"
            for entity, (_, fault) in zip(named, examples, strict=True)
        )
        total = counted(sum(len(group) for group, _ in broken), "entity")
        raise HeadwaterError(
            f"Nothing was changed, since {total} would no longer fit:{''.join(lines)}"
        )
