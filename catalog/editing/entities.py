"""Entities that no source knows of."""

from collections.abc import Mapping, Sequence

from catalog import limits
from catalog.access.gate import View, full_view
from catalog.access.ownership import require_curatable
from catalog.arrays import Ints, ints
from catalog.batch.builder import BatchBuilder
from catalog.database.lock import write_lock
from catalog.editing.committing import commit_edit
from catalog.editing.properties import checked_property, written_by_hand
from catalog.entities.describe import describe_one
from catalog.entities.naming import check_name
from catalog.entities.texts import texts_like
from catalog.errors import ForbiddenError, HeadwaterError, check_name_of, quoted
from catalog.history.models import OPEN
from catalog.history.people import Editor
from catalog.history.redirects import survivors
from catalog.models import Claim, Source, Text
from catalog.types.tree import TypeTree
from catalog.types.values import as_stored, fault_in
from catalog.vocabulary import PROVIDER_TYPE, Retraction, Strength


def add_entity(
    view: View,
    parent: int | None,
    name: str,
    type_name: str,
    properties: Mapping[str, Sequence[str]],
    editor: Editor,
) -> tuple[int | None, int]:
    """The revision and the entity. With no parent it is a provider."""
    check_name(name)
    tree = TypeTree()
    type_name = check_name_of("a type", type_name, limits.TYPE_LENGTH) if parent else PROVIDER_TYPE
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
        require_curatable(view, [parent])
    elif view.restricted or (view.reader and not view.reader.may_curate):
        raise ForbiddenError("Only a steward who sees the whole catalog may add a provider.")
    with write_lock(patient=editor.patient):
        now = full_view()
        above = describe_one(now, parent).chain if parent else []
        if len(above) > limits.TREE_DEPTH:
            raise HeadwaterError(f"The tree may be at most {limits.TREE_DEPTH} levels deep.")
        earlier = _children_named(now, parent or 0, name)
        if now.visible[survivors(earlier, now.snapshot.revision)].any():
            raise HeadwaterError(f"There is already something named {quoted(name)} here.")
        kept = written_by_hand(now.with_vanished(), int(earlier[0])) if len(earlier) else {}
        builder = BatchBuilder()
        builder.entity(builder.refer(above), name, type_name, kept | given)
        revision = commit_edit(builder, editor, f"Added the {type_name} {name}")
    now = full_view(revision)
    made = survivors(_children_named(now, parent or 0, name), now.snapshot.revision)
    return revision, int(made[now.visible[made]][0])


def is_hand_made(entity: int) -> bool:
    own = Claim.objects.filter(OPEN, entity=entity, source__name=Source.PEOPLE)
    return own.filter(strength=Strength.DECLARES).exists()


def remove_entity(view: View, entity: int, editor: Editor) -> int | None:
    """With all that people made below it, and their edges."""
    require_curatable(view, [entity])
    info, builder = describe_one(view, entity), BatchBuilder()
    with write_lock(patient=editor.patient):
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


def _children_named(view: View, parent: int, name: str) -> Ints:
    children = view.state.tree.children.of(ints([parent]))
    text = texts_like(Text.Kind.NAME, [name]).get(name, -1)
    return ints(children[view.state.ledger.entities.name[children] == text])
