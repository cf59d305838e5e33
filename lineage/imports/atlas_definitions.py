"""Making, changing and deleting definitions. Call these under the write lock."""

import json
import re
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from catalog import limits
from catalog.database.lock import write_lock
from catalog.errors import (
    ConflictError,
    HeadwaterError,
    NotFoundError,
    check_definition_name,
    quoted,
)
from catalog.models import Assignment, AtlasDefinition, AttributeDefinition, EntityType
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.types.attributes import Kind
from catalog.types.tree import TypeTree
from catalog.write.custom_attributes import custom_attributes, define_custom, delete_custom
from catalog.write.editor import Editor
from catalog.write.tag_definitions import TagDraft, define_tag
from catalog.write.tags import delete_tag
from catalog.write.types import TypeDraft, define_type, delete_type
from lineage.formats.atlas.documents import CATEGORIES, AttributeDef, Definition, Definitions, Json
from lineage.formats.atlas.type_system import PRIMITIVES, TypeSystem
from lineage.formats.documents import checked
from lineage.imports.atlas_types import atlas_type_system

_KINDS = (
    dict.fromkeys(("byte", "short", "int", "long", "biginteger"), Kind.INT)
    | dict.fromkeys(("float", "double", "bigdecimal"), Kind.FLOAT)
    | {"string": Kind.TEXT, "boolean": Kind.BOOLEAN, "date": Kind.DATE}
)


def exists(definition: Definition, known: TypeSystem) -> bool:
    """What is built in or was only met in a file, and any tag, may be defined once more."""
    category, name = known.category(definition.name), definition.name
    is_defined = EntityType.objects.filter(name=name, origin=EntityType.Origin.DEFINED).exists()
    is_given = AtlasDefinition.objects.filter(name=name).exists()
    return bool(category) and (category != definition.category or is_defined or is_given)


def save_definitions(definitions: list[Definition], editor: Editor) -> None:
    known = atlas_type_system(TypeTree())
    types = TypeSystem([*known.by_name.values(), *definitions])
    for definition in _in_order(definitions):
        _save(definition, types, known.by_name.get(definition.name), editor)


def adopt_definitions(given: Json, editor: Editor) -> list[str]:
    """An export's types, but for those that exist. Gives a warning for each that does not fit."""
    known, warnings = atlas_type_system(TypeTree()), []
    built_in = EntityType.objects.filter(origin=EntityType.Origin.BUILT_IN)
    kept = set(built_in.values_list("name", flat=True))
    new = [d for d in checked(Definitions, given).all() if not (d.name in kept or exists(d, known))]
    types = TypeSystem([*known.by_name.values(), *new])
    for definition in _in_order(new):
        try:
            with write_lock():
                _save(definition, types, None, editor)
        except HeadwaterError as error:
            warnings.append(f"The definition of {quoted(definition.name)} was left out. {error}")
    return warnings


def _in_order(definitions: list[Definition]) -> list[Definition]:
    by_name = {definition.name: definition for definition in definitions}
    if len(by_name) < len(definitions):
        raise HeadwaterError("Two definitions have one name.")
    try:
        names = TopologicalSorter({d.name: d.super_types for d in definitions}).static_order()
        ordered = [by_name[name] for name in names if name in by_name]
    except CycleError:
        raise HeadwaterError("The supertypes form a cycle.") from None
    turns = sorted(CATEGORIES.values(), key=lambda category: category != "ENTITY")
    return sorted(ordered, key=lambda definition: turns.index(definition.category))


def _save(
    definition: Definition, types: TypeSystem, old: Definition | None, editor: Editor
) -> None:
    name = check_definition_name("a type", definition.name, limits.TYPE_LENGTH)
    ends = [end.type for end in (definition.end_def1, definition.end_def2) if end]
    used = [
        part
        for a in definition.attribute_defs
        for part in re.split("[<>,]", a.type_name)
        if part.strip()
    ]
    for other in map(str.strip, [*used, *definition.super_types, *ends]):
        if other not in (*PRIMITIVES, "array", "map") and not types.category(other):
            raise NotFoundError(
                f"{quoted(name)} names the type {quoted(other)}, which is not defined."
            )
    kept = {attribute.name for attribute in definition.attribute_defs}
    if (
        old
        and AtlasDefinition.objects.filter(name=name).exists()
        and not kept >= {a.name for a in old.attribute_defs}
    ):
        raise HeadwaterError(f"An update cannot drop attributes of {quoted(name)}.")
    if definition.category == "RELATIONSHIP" and len(ends) < 2:
        raise HeadwaterError(f"The relationship {quoted(name)} needs endDef1 and endDef2.")
    attributes = [
        _attribute(a, types) for a in definition.attribute_defs if not types.holds_entities(a)
    ]
    if definition.category == "ENTITY":
        _save_type(definition, attributes, types, editor)
    elif definition.category == "CLASSIFICATION":
        _save_tag(definition, attributes, editor)
    elif definition.category == "BUSINESS_METADATA":
        _save_business_metadata(definition, editor)
    AtlasDefinition.objects.update_or_create(name=name, defaults={"body": definition.as_json()})


def _attribute(given: AttributeDef, types: TypeSystem) -> AttributeDefinition:
    enum = (
        types.by_name[given.type_name].element_defs
        if types.category(given.type_name) == "ENUM"
        else None
    )
    kind = (
        Kind.ENUM
        if enum
        else Kind.ARRAY
        if given.type_name.startswith("array<")
        else _KINDS.get(given.type_name, Kind.JSON)
    )
    return AttributeDefinition(
        name=given.name,
        kind=kind,
        required=not given.is_optional and given.default_value is None,
        options=[element.value for element in enum or []],
        description=given.description or "",
    )


def _save_type(
    given: Definition, attributes: list[AttributeDefinition], types: TypeSystem, editor: Editor
) -> None:
    tree = TypeTree()
    stored = next((t for t in tree.by_id.values() if t.name == given.name), None)
    above = list(given.super_types)
    if stored and stored.origin == EntityType.Origin.BUILT_IN:
        above = [tree.by_id[supertype].name for supertype in tree.supertypes(stored.pk)]
    role = None if stored else types.role(given.name)
    label = stored.label if stored else ""
    define_type(
        TypeDraft(given.name, role, above, attributes, label, given.description), editor, stored
    )


def _save_tag(given: Definition, attributes: list[AttributeDefinition], editor: Editor) -> None:
    tags, tree = TagTree.load(), TypeTree()
    if len(given.super_types) > 1:
        raise HeadwaterError("More than one supertype for a classification is not supported.")
    parent = tags.named(given.super_types[0]) if given.super_types else None
    applies_to = [tree.named(name) for name in given.entity_types or []]
    draft = TagDraft(
        given.name,
        description=given.description,
        parent=parent,
        applies_to=applies_to,
        attributes=attributes,
    )
    if stored := tags.find(given.name):  # such as PII, which keeps what Atlas does not speak of
        named = {attribute.name for attribute in attributes}
        kept = [
            AttributeDefinition(**_copy_of(d))
            for d in stored.attributes.all()
            if d.name not in named
        ]
        draft = replace(
            draft,
            name=stored.name,
            colour=stored.colour,
            attributes=[*kept, *attributes],
            description=given.description or stored.description,
            parent=parent or stored.parent,
        )
    define_tag(draft, editor, stored)


def _copy_of(definition: AttributeDefinition) -> Json:
    return {
        f.name: getattr(definition, f.name)
        for f in definition._meta.concrete_fields
        if not f.primary_key
    }


def _save_business_metadata(given: Definition, editor: Editor) -> None:
    for attribute in given.attribute_defs:
        name = f"{given.name}.{attribute.name}"
        try:
            types = list(json.loads(str(attribute.options.get("applicableEntityTypes") or "[]")))
        except (ValueError, TypeError):
            raise HeadwaterError(
                f"The applicableEntityTypes of {name} are no JSON array."
            ) from None
        stored = custom_attributes().filter(name=name).first() or AttributeDefinition(
            name=name, kind=Kind.TEXT
        )
        stored.description = attribute.description or ""
        define_custom(stored, list(map(str, types)) or ["Referenceable", "Table", "Column"], editor)


def delete_definition(name: str, reader: CatalogReader, editor: Editor) -> None:
    known = atlas_type_system(tree := TypeTree())
    users = [
        other.name
        for other in known.by_name.values()
        if other.name != name
        and name in (*other.super_types, *(a.item_type for a in other.attribute_defs))
    ]
    category, stored = known.category(name), AtlasDefinition.objects.filter(name=name)
    if not category:
        raise NotFoundError(f"There is no type {quoted(name)}.")
    if users or (category == "RELATIONSHIP" and not stored.exists()):
        raise ConflictError(f"{quoted(name)} is in use by {next(iter(users), 'Headwater')}.")
    if category == "ENTITY":
        try:
            delete_type(tree.named(name), editor)
        except HeadwaterError as error:
            raise ConflictError(str(error)) from None
    elif category == "CLASSIFICATION":
        tag = TagTree.load().named(name)
        holders = Assignment.objects.filter(OPEN, tag=tag).values_list("entity", flat=True)
        if reader.state.alive[list(holders)].any():
            raise ConflictError(f"{quoted(name)} is in use: entities are classified with it.")
        delete_tag(reader, tag, editor)
    for attribute in (
        custom_attributes().filter(name__startswith=f"{name}.")
        if category == "BUSINESS_METADATA"
        else ()
    ):
        delete_custom(attribute, editor)
    stored.delete()
