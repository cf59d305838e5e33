"""Making, changing and deleting types."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from catalog import limits
from catalog.access.audit import audit
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, check_definition_name, quoted
from catalog.models import AttributeDefinition, Claim, EntityType, Tag
from catalog.read.conformity import misfits
from catalog.read.reader import CatalogReader
from catalog.types.attributes import check_definitions
from catalog.types.roles import role_in_name
from catalog.types.tree import TypeTree
from catalog.vocabulary import PROVIDER_TYPE, Role
from catalog.words import join_phrases, pluralise
from catalog.write.editor import Editor

Origin = EntityType.Origin

TABLE_MODEL = ("Database", "Table", "Column")


@dataclass(frozen=True)
class TypeDraft:
    name: str
    role: Role | None = None  # none: as its first supertype's, or as its name suggests
    supertypes: Sequence[str] = ()
    attributes: Sequence[AttributeDefinition] = ()
    label: str = ""
    description: str = ""


def define_type(draft: TypeDraft, editor: Editor, stored: EntityType | None = None) -> EntityType:
    """Makes a type, or changes `stored`. A name never changes, since sources use it."""
    with write_lock(wait=editor.wait):
        saved = _save(draft, stored)
    audit(editor.name, f"{'Changed' if stored else 'Defined'} the type {saved}")
    return saved


def extend_table_model(draft: TypeDraft, editor: Editor, names: Sequence[str] = ()) -> EntityType:
    """A database, a table and a column type. The draft is the table's, which is returned."""
    names = names or [f"{draft.name.strip()} {base}" for base in TABLE_MODEL]
    with write_lock(wait=editor.wait):
        made = [
            _save(
                replace(draft, name=name, role=None, supertypes=[base, *draft.supertypes])
                if base == "Table"
                else TypeDraft(name, supertypes=[base]),
                None,
            )
            for name, base in zip(names, TABLE_MODEL, strict=True)
        ]
        EntityType.objects.filter(pk__in=[t.pk for t in made]).update(table_type=made[1])
    audit(editor.name, f"Defined the types {join_phrases(list(names))}")
    return EntityType.objects.get(pk=made[1].pk)


def _save(draft: TypeDraft, stored: EntityType | None) -> EntityType:
    tree = TypeTree()
    name = check_definition_name("a type", draft.name, limits.TYPE_LENGTH)
    if stored and name != stored.name:
        raise HeadwaterError("A type's name cannot change, since sources use it. Give it a label.")
    saved = stored or _new_type(tree, name)
    above = [tree.named(supertype) for supertype in draft.supertypes]
    if saved.pk in tree.ancestors(t.pk for t in above):
        raise HeadwaterError(f"{saved} cannot be its own supertype.")
    if name == PROVIDER_TYPE and draft.role not in (None, Role.CONTAINER):
        raise HeadwaterError("A provider is always a container.")
    if len(draft.label) > 200:
        raise HeadwaterError("A label has at most 200 characters.")
    check_definitions(draft.attributes)
    guesses = (
        draft.role,
        stored and stored.role,
        *(t.role for t in above),
        role_in_name(name),
        Role.DATASET,
    )
    saved.role = next(role for role in guesses if isinstance(role, int))
    saved.label, saved.description = draft.label, draft.description
    saved.origin = Origin.BUILT_IN if saved.origin == Origin.BUILT_IN else Origin.DEFINED
    with keeping_entities_valid([saved.pk]):
        saved.save()
        saved.supertypes.clear()
        for supertype in above:  # one at a time, which keeps their order
            saved.supertypes.add(supertype)
        saved.attributes.filter(is_custom=False).delete()
        saved.attributes.add(*AttributeDefinition.objects.bulk_create(draft.attributes))
    return saved


def _new_type(tree: TypeTree, name: str) -> EntityType:
    """One that was only met in a file, or was deleted, is taken over."""
    found = tree.find(name)
    if found and found.origin != Origin.IMPORTED:
        raise HeadwaterError(f"There is already a type {quoted(found.name)}.")
    return found if found and found.name == name else EntityType(id=max(tree.by_id) + 1, name=name)


def family_of(tree: TypeTree, entity_type: EntityType) -> list[EntityType]:
    together = [
        t
        for t in tree.by_id.values()
        if t.table_type_id and t.table_type_id == entity_type.table_type_id
    ]
    return sorted(together, key=lambda t: t.role) or [entity_type]


def delete_type(entity_type: EntityType, editor: Editor) -> None:
    """With the types made together with it. A row that past revisions name stays, undefined."""
    with write_lock(wait=editor.wait):
        tree, reader = TypeTree(), CatalogReader.unrestricted()
        family = family_of(tree, entity_type)
        ids = [member.pk for member in family]
        living = np.flatnonzero(reader.visible & np.isin(reader.state.type, ids))
        examples = join_phrases([entity.path for entity in reader.describe(living[:3])])
        others = [tree.by_id[t].name for t in tree.descendants(ids) if t not in ids]
        tags = [tag.name for tag in Tag.objects.filter(applies_to__in=ids, deleted_in=None)]
        for is_wrong, message in (
            (entity_type.origin == Origin.BUILT_IN, "is built in"),
            (
                len(living),
                f"has {pluralise(len(living), 'entity')}, such as {examples}",
            ),
            (others, f"is a supertype of {join_phrases(others)}"),
            (tags, f"is what the tag {join_phrases(tags)} applies to"),
        ):
            if is_wrong:
                raise HeadwaterError(f"{entity_type} cannot be deleted: it {message}.")
        AttributeDefinition.objects.filter(types__in=ids, is_custom=False).delete()
        for member in family:
            member.supertypes.clear()
            member.attributes.clear()
        rows = EntityType.objects.filter(pk__in=ids)
        rows.update(origin=Origin.IMPORTED, label="", description="", table_type=None)
        rows.exclude(pk__in=Claim.objects.filter(type__in=ids).values("type")).delete()
    audit(editor.name, f"Deleted the type {join_phrases([member.name for member in family])}")


_EXAMPLES = 5


@contextmanager
def keeping_entities_valid(types: list[int]) -> Iterator[None]:
    """Use it under the write lock, around a change that touches these types."""
    reader = CatalogReader.unrestricted()
    before = {
        (int(group[0]), name)
        for group, faults in misfits(reader.snapshot, types)
        for name in faults
    }
    yield
    broken = [
        (group, new[0])
        for group, faults in misfits(reader.snapshot, types)
        if (new := [fault for name, fault in faults.items() if (int(group[0]), name) not in before])
    ]
    if broken:
        examples = [
            (entity, fault) for group, fault in broken[:_EXAMPLES] for entity in group[:_EXAMPLES]
        ][:_EXAMPLES]
        named = reader.describe([entity for entity, _ in examples])
        lines = (
            f"\n  {entity.path}: {fault}"
            for entity, (_, fault) in zip(named, examples, strict=True)
        )
        total = pluralise(sum(len(group) for group, _ in broken), "entity")
        raise HeadwaterError(
            f"Nothing was changed, since {total} would no longer fit:{''.join(lines)}"
        )
