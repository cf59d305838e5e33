"""Entities that no source knows of."""

from collections.abc import Mapping, Sequence

from catalog import limits
from catalog.arrays import Ints, ints
from catalog.batch.builder import BatchBuilder
from catalog.database.lock import write_lock
from catalog.database.texts import texts_like
from catalog.errors import (
    ForbiddenError,
    HeadwaterError,
    check_definition_name,
    check_entity_name,
    quoted,
)
from catalog.models import Claim, Source, Text
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import follow_redirects
from catalog.types.tree import TypeTree
from catalog.types.values import as_stored, fault_in
from catalog.vocabulary import PROVIDER_TYPE, Retraction, Strength
from catalog.write.editor import Editor
from catalog.write.edits import commit_edit
from catalog.write.properties import checked_property


def add_entity(
    reader: CatalogReader,
    parent: int | None,
    name: str,
    type_name: str,
    properties: Mapping[str, Sequence[str]],
    editor: Editor,
) -> tuple[int | None, int]:
    """The revision and the entity. With no parent it is a provider."""
    check_entity_name(name)
    tree = TypeTree()
    type_name = (
        check_definition_name("a type", type_name, limits.TYPE_LENGTH) if parent else PROVIDER_TYPE
    )
    known = tree.find(type_name)
    type_name, definitions = (
        (known.name, tree.attributes_of(known.pk)) if known else (type_name, [])
    )
    given = {
        key: found
        for key, values in as_stored(definitions, properties).items()
        if (found := checked_property(key, values))
    }
    if fault := fault_in(definitions, given):
        raise HeadwaterError(fault)
    if parent:
        reader.require_curatable([parent])
    elif reader.restricted or (reader.user and not reader.user.may_curate):
        raise ForbiddenError("Only a steward who sees the whole catalog may add a provider.")
    with write_lock(wait=editor.wait):
        now = CatalogReader.unrestricted()
        above = now.describe_one(parent).chain if parent else []
        if len(above) > limits.TREE_DEPTH:
            raise HeadwaterError(f"The tree may be at most {limits.TREE_DEPTH} levels deep.")
        earlier = _children_named(now, parent or 0, name)
        if now.visible[follow_redirects(earlier, now.revision)].any():
            raise HeadwaterError(f"There is already something named {quoted(name)} here.")
        kept = now.with_vanished().written_by_hand(int(earlier[0])) if len(earlier) else {}
        builder = BatchBuilder()
        builder.entity(builder.refer(above), name, type_name, kept | given)
        revision = commit_edit(builder, editor, f"Added the {type_name} {name}")
    now = CatalogReader.unrestricted(revision)
    made = follow_redirects(_children_named(now, parent or 0, name), now.revision)
    return revision, int(made[now.visible[made]][0])


def is_hand_made(entity: int) -> bool:
    own = Claim.objects.filter(OPEN, entity=entity, source__name=Source.PEOPLE)
    return own.filter(strength=Strength.DECLARES).exists()


def remove_entity(reader: CatalogReader, entity: int, editor: Editor) -> int | None:
    """With all that people made below it, and their edges."""
    reader.require_curatable([entity])
    info, builder = reader.describe_one(entity), BatchBuilder()
    with write_lock(wait=editor.wait):
        if not is_hand_made(entity):
            raise HeadwaterError(f"{info.path} was imported. It goes when its source drops it.")
        builder.entity(
            builder.refer(info.chain[:-1]),
            info.name,
            info.type,
            strength=Strength.REFERS,
            retracts=Retraction.ITSELF_AND_BELOW,
        )
        return commit_edit(builder, editor, f"Removed {info.label}")


def _children_named(reader: CatalogReader, parent: int, name: str) -> Ints:
    children = reader.state.tree.children.of(ints([parent]))
    text = texts_like(Text.Kind.NAME, [name]).get(name, -1)
    return ints(children[reader.state.rows.entities.name[children] == text])
