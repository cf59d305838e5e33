"""Makes, changes and deletes entity types."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from catalog import limits
from catalog.access.audit import audit
from catalog.arrays import Ints
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, check_definition_name, quoted
from catalog.models import AttributeDefinition, Claim, EntityType, Tag
from catalog.models.types import LABEL_LENGTH
from catalog.read.conformity import misfits
from catalog.read.reader import CatalogReader
from catalog.types.attributes import check_definitions
from catalog.types.roles import role_in_name
from catalog.types.tree import TypeTree, family_of
from catalog.vocabulary import PROVIDER_TYPE, Role
from catalog.words import join_phrases, pluralise
from catalog.write.editor import Editor

Origin = EntityType.Origin

TABLE_MODEL = ("Database", "Table", "Column")
_MISFITS_NAMED = 5
_ENTITIES_NAMED = 3


@dataclass(frozen=True)
class TypeDraft:
    """A type's whole definition, before it is checked and saved."""

    name: str
    role: Role | None = None  # none: as its first supertype's, or as its name suggests
    supertypes: Sequence[str] = ()
    attributes: Sequence[AttributeDefinition] = ()
    label: str = ""
    description: str = ""


def define_type(draft: TypeDraft, editor: Editor, stored: EntityType | None = None) -> EntityType:
    """Make a type, or change `stored`. A name never changes, since sources use it."""
    with write_lock(wait=editor.wait):
        entity_type = _save(draft, stored)
    audit(editor.name, f"{'Changed' if stored else 'Defined'} the type {entity_type}")
    return entity_type


def extend_table_model(draft: TypeDraft, editor: Editor, names: Sequence[str] = ()) -> EntityType:
    """Make a database, a table and a column type together, and return the table type.

    The draft defines the table type. Without `names`, all three are named after the draft.
    """
    names = names or [f"{draft.name.strip()} {base}" for base in TABLE_MODEL]
    database_name, table_name, column_name = names
    table_supertypes = ["Table", *draft.supertypes]
    with write_lock(wait=editor.wait):
        database = _save(TypeDraft(database_name, supertypes=["Database"]))
        table = _save(replace(draft, name=table_name, role=None, supertypes=table_supertypes))
        column = _save(TypeDraft(column_name, supertypes=["Column"]))
        EntityType.objects.filter(pk__in=[database.pk, table.pk, column.pk]).update(
            table_type=table
        )
    audit(editor.name, f"Defined the types {join_phrases(list(names))}")
    table.refresh_from_db()
    return table


def _save(draft: TypeDraft, stored: EntityType | None = None) -> EntityType:
    tree = TypeTree()
    name = check_definition_name("a type", draft.name, limits.TYPE_LENGTH)
    if stored and name != stored.name:
        raise HeadwaterError("A type's name cannot change, since sources use it. Give it a label.")
    entity_type = stored or _new_type(tree, name)
    supertypes = [tree.named(supertype) for supertype in draft.supertypes]
    if entity_type.pk in tree.ancestors(supertype.pk for supertype in supertypes):
        raise HeadwaterError(f"{entity_type} cannot be its own supertype.")
    if name == PROVIDER_TYPE and draft.role not in (None, Role.CONTAINER):
        raise HeadwaterError("A provider is always a container.")
    if len(draft.label) > LABEL_LENGTH:
        raise HeadwaterError(f"A label has at most {LABEL_LENGTH} characters.")
    check_definitions(draft.attributes)

    entity_type.role = _choose_role(draft, stored, supertypes)
    entity_type.label = draft.label
    entity_type.description = draft.description
    if entity_type.origin != Origin.BUILT_IN:
        entity_type.origin = Origin.DEFINED
    with keeping_entities_valid([entity_type.pk]):
        entity_type.save()
        entity_type.supertypes.clear()
        for supertype in supertypes:  # one at a time, which keeps their order
            entity_type.supertypes.add(supertype)
        entity_type.attributes.filter(is_custom=False).delete()
        entity_type.attributes.add(*AttributeDefinition.objects.bulk_create(draft.attributes))
    return entity_type


def _new_type(tree: TypeTree, name: str) -> EntityType:
    """A row for a new definition. It is the stored one if the name was only met in a file."""
    namesake = tree.find(name)
    if namesake and namesake.origin != Origin.IMPORTED:
        raise HeadwaterError(f"There is already a type {quoted(namesake.name)}.")
    if namesake and namesake.name == name:
        return namesake
    return EntityType(id=max(tree.by_id) + 1, name=name)


def _choose_role(draft: TypeDraft, stored: EntityType | None, supertypes: list[EntityType]) -> int:
    if draft.role is not None:
        return draft.role
    if stored:
        return stored.role
    if supertypes:
        return supertypes[0].role
    suggested = role_in_name(draft.name.strip())
    return Role.DATASET if suggested is None else suggested


def delete_type(entity_type: EntityType, editor: Editor) -> None:
    """Delete a type that nothing uses, and the types that were made together with it."""
    with write_lock(wait=editor.wait):
        tree = TypeTree()
        family = family_of(tree, entity_type)
        ids = [member.pk for member in family]
        if obstacle := _obstacle_to_deleting(tree, entity_type, ids):
            raise HeadwaterError(f"{entity_type} cannot be deleted: it {obstacle}.")
        AttributeDefinition.objects.filter(types__in=ids, is_custom=False).delete()
        for member in family:
            member.supertypes.clear()
            member.attributes.clear()
        # A row that past revisions name stays, as if it had only been met in a file.
        rows = EntityType.objects.filter(pk__in=ids)
        rows.update(origin=Origin.IMPORTED, label="", description="", table_type=None)
        rows.exclude(pk__in=Claim.objects.filter(type__in=ids).values("type")).delete()
    audit(editor.name, f"Deleted the type {join_phrases([member.name for member in family])}")


def _obstacle_to_deleting(tree: TypeTree, entity_type: EntityType, family: list[int]) -> str | None:
    if entity_type.origin == Origin.BUILT_IN:
        return "is built in"
    reader = CatalogReader.unrestricted()
    entities = np.flatnonzero(reader.visible & np.isin(reader.state.type, family))
    if len(entities):
        examples = [entity.path for entity in reader.describe(entities[:_ENTITIES_NAMED])]
        return f"has {pluralise(len(entities), 'entity')}, such as {join_phrases(examples)}"
    subtypes = [tree.by_id[each].name for each in tree.descendants(family) if each not in family]
    if subtypes:
        return f"is a supertype of {join_phrases(subtypes)}"
    tags = [tag.name for tag in Tag.objects.filter(applies_to__in=family, deleted_in=None)]
    if tags:
        return f"is what the tag {join_phrases(tags)} applies to"
    return None


@contextmanager
def keeping_entities_valid(types: list[int]) -> Iterator[None]:
    """Raise if the enclosed change leaves an entity of these types unfit for an attribute.

    What did not fit before is let be. Use it under the write lock, which then rolls back.
    """
    reader = CatalogReader.unrestricted()
    # A group's first entity stands for it, since the change moves no entity to another group.
    earlier = {int(group[0]): faults for group, faults in misfits(reader.snapshot, types)}
    yield
    broken = []
    for group, faults in misfits(reader.snapshot, types):
        known_faults = earlier.get(int(group[0]), {})
        new_faults = [message for name, message in faults.items() if name not in known_faults]
        if new_faults:
            broken.append((group, new_faults[0]))
    if broken:
        raise HeadwaterError(_misfits_in_words(reader, broken))


def _misfits_in_words(reader: CatalogReader, broken: list[tuple[Ints, str]]) -> str:
    every_misfit = ((int(entity), fault) for group, fault in broken for entity in group)
    examples = dict(islice(every_misfit, _MISFITS_NAMED))
    total = sum(len(group) for group, _ in broken)
    lines = [f"Nothing was changed, since {pluralise(total, 'entity')} would no longer fit:"]
    lines += [f"  {each.path}: {examples[each.id]}" for each in reader.describe(list(examples))]
    return "\n".join(lines)
