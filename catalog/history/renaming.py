"""Giving an entity a new name, before or after the import that brings it."""

import numpy as np

from catalog.access.gate import View
from catalog.arrays import ints
from catalog.database.lock import write_lock
from catalog.entities.describe import describe_one
from catalog.entities.naming import check_name
from catalog.errors import HeadwaterError, quoted
from catalog.history.merge import Merge
from catalog.history.people import Editor, by_hand
from catalog.history.redirects import survivors
from catalog.models import Provider, Text


def rename(
    view: View, entity: int, name: str, editor: Editor, parent: int | None = None
) -> tuple[int, int]:
    """The revision, and the entity that now has the name. With `parent` it also moves."""
    if view.restricted:  # it moves what they may not see, and their grants would follow it
        raise HeadwaterError("Only someone who sees the whole catalog may rename.")
    check_name(name)
    with write_lock(patient=editor.patient):
        merge = Merge.begin()
        now, state = merge.view.with_vanished(), merge.view.state
        old = describe_one(now, entity)
        if survivors(ints([entity]), now.snapshot.revision)[0] != entity:
            raise HeadwaterError(f"{old.path} has been renamed already.")
        if parent is None:
            parent = int(survivors(state.tree.parent[[entity]], now.snapshot.revision)[0])
        elif state.tree.holds(entity, ints([merge.view.require(parent)]))[0]:
            raise HeadwaterError(f"{old.path} cannot move into itself.")
        survivor = _survivor(merge, entity, parent, name)
        if survivor == entity:
            raise HeadwaterError(f"{old.path} already has that name.")
        revision = merge.write(entity, survivor, by_hand(editor, f"Renamed {old.path} to {name}"))
        if not parent and survivor >= len(state.tree):
            unit = Provider.objects.get(pk=entity).storage_unit
            Provider.objects.filter(pk=survivor).update(storage_unit=unit)
    return revision.id, survivor


def _survivor(merge: Merge, entity: int, parent: int, name: str) -> int:
    state = merge.view.state
    text = merge.texts.ids(Text.Kind.NAME, [name])
    siblings = state.tree.children.of(ints([parent]))
    namesakes = siblings[state.ledger.entities.name[siblings] == text[0]]
    if not len(namesakes):
        return int(merge.make(ints([parent]), text, ints([0]))[0])
    is_known = state.alive[namesakes] & state.alive[entity]
    fitting = namesakes[~is_known | (state.role[namesakes] == state.role[entity])]
    if not len(fitting):
        other = describe_one(merge.view, int(namesakes[0]))
        raise HeadwaterError(f"{quoted(name)} is taken by a {other.type}, which is something else.")
    return int(fitting[np.argmax(state.alive[fitting])])
