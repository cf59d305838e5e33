"""Giving an entity a new name, before or after the import that brings it."""

import numpy as np

from catalog.arrays import ints
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, check_entity_name, quoted
from catalog.models import Provider, Text
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import follow_redirects
from catalog.write.editor import Editor, manual_revision_meta
from catalog.write.merge import Merge


def rename(
    reader: CatalogReader, entity: int, name: str, editor: Editor, parent: int | None = None
) -> tuple[int, int]:
    """The revision, and the entity that now has the name. With `parent` it also moves."""
    if reader.restricted:  # it moves what they may not see, and their grants would follow it
        raise HeadwaterError("Only someone who sees the whole catalog may rename.")
    check_entity_name(name)
    with write_lock(wait=editor.wait):
        merge = Merge.begin()
        now, state = merge.reader.with_vanished(), merge.reader.state
        old = now.describe_one(entity)
        if follow_redirects(ints([entity]), now.revision)[0] != entity:
            raise HeadwaterError(f"{old.path} has been renamed already.")
        if parent is None:
            parent = int(follow_redirects(state.tree.parent[[entity]], now.revision)[0])
        elif state.tree.holds(entity, ints([merge.reader.require(parent)]))[0]:
            raise HeadwaterError(f"{old.path} cannot move into itself.")
        survivor = _survivor(merge, entity, parent, name)
        if survivor == entity:
            raise HeadwaterError(f"{old.path} already has that name.")
        revision = merge.write(
            entity, survivor, manual_revision_meta(editor, f"Renamed {old.path} to {name}")
        )
        if not parent and survivor >= len(state.tree):
            unit = Provider.objects.get(pk=entity).storage_unit
            Provider.objects.filter(pk=survivor).update(storage_unit=unit)
    return revision.id, survivor


def _survivor(merge: Merge, entity: int, parent: int, name: str) -> int:
    state = merge.reader.state
    text = merge.texts.ids(Text.Kind.NAME, [name])
    siblings = state.tree.children.of(ints([parent]))
    namesakes = siblings[state.rows.entities.name[siblings] == text[0]]
    if not len(namesakes):
        return int(merge.make(ints([parent]), text, ints([0]))[0])
    is_known = state.alive[namesakes] & state.alive[entity]
    fitting = namesakes[~is_known | (state.role[namesakes] == state.role[entity])]
    if not len(fitting):
        other = merge.reader.describe_one(int(namesakes[0]))
        raise HeadwaterError(f"{quoted(name)} is taken by a {other.type}, which is something else.")
    return int(fitting[np.argmax(state.alive[fitting])])
