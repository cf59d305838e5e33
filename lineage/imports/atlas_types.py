"""Describes every entity type and tag as an Atlas definition."""

from collections.abc import Iterable

from catalog.models import AtlasDefinition, AttributeDefinition, EntityType, Tag
from catalog.read.tags import TagTree
from catalog.types.attributes import Kind
from catalog.types.tree import TypeTree
from catalog.vocabulary import Role
from lineage.formats.atlas.documents import AttributeDef, Definition
from lineage.formats.atlas.type_system import TypeSystem

_ATLAS_TYPE_OF_KIND = {
    Kind.INT: "int",
    Kind.FLOAT: "double",
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "date",
    Kind.ARRAY: "array<string>",
    Kind.JSON: "map<string,string>",
}
_SUPERTYPE_OF_ROLE = {Role.DATASET: "DataSet", Role.FIELD: "DataSet", Role.PROCESS: "Process"}


def atlas_type_system(tree: TypeTree) -> TypeSystem:
    """All definitions as an Atlas client sees them. A type wins a name that a tag has too.

    Each starts from what Atlas gave, if anything, and takes what Headwater now says of it.
    """
    given = {row.name: Definition.model_validate(row.body) for row in AtlasDefinition.objects.all()}
    found = [each for each in given.values() if each.category not in ("ENTITY", "CLASSIFICATION")]
    tag_tree = TagTree.load()
    for tag in Tag.objects.filter(deleted_in=None).prefetch_related("attributes", "applies_to"):
        found.append(_tag_definition(tag, tag_tree, given.get(tag.name)))
    for entity_type in tree.by_id.values():
        found.append(_type_definition(entity_type, tree, given.get(entity_type.name)))
    return TypeSystem(found)


def _type_definition(
    entity_type: EntityType, tree: TypeTree, given: Definition | None
) -> Definition:
    supertypes = [tree.by_id[supertype].name for supertype in tree.supertypes(entity_type.pk)]
    if entity_type.origin == EntityType.Origin.BUILT_IN and supertypes:
        supertypes = supertypes[:1]
    elif not given:
        # Atlas's clients expect every type to descend from Referenceable.
        ancestors = [tree.by_id[each].name for each in tree.ancestors([entity_type.pk])]
        if "Referenceable" not in ancestors:
            supertypes.append(_SUPERTYPE_OF_ROLE.get(Role(entity_type.role), "Asset"))
    own = [each for each in tree.own_attributes.get(entity_type.pk, []) if not each.is_custom]
    base = _given_or_blank(given, entity_type.name, "ENTITY")
    changes = {
        "description": entity_type.description,
        "super_types": supertypes,
        "attribute_defs": _attribute_defs(base, own),
    }
    return base.model_copy(update=changes)


def _tag_definition(tag: Tag, tags: TagTree, given: Definition | None) -> Definition:
    parent = tags.by_id[tag.pk].parent_id if tag.pk in tags.by_id else None
    base = _given_or_blank(given, tag.name, "CLASSIFICATION")
    changes = {
        "description": tag.description,
        "super_types": [tags.by_id[parent].name] if parent else [],
        "attribute_defs": _attribute_defs(base, tag.attributes.all()),
        "entity_types": [each.name for each in tag.applies_to.all()],
    }
    return base.model_copy(update=changes)


def _given_or_blank(given: Definition | None, name: str, category: str) -> Definition:
    if given and given.category == category:
        return given
    return Definition(name=name, category=category)


def _attribute_defs(base: Definition, own: Iterable[AttributeDefinition]) -> list[AttributeDef]:
    """The attributes that Atlas gave, and then those that only Headwater has."""
    by_name = {attribute.name: attribute for attribute in base.attribute_defs}
    for definition in own:
        if definition.name not in by_name:
            by_name[definition.name] = AttributeDef(
                name=definition.name,
                type_name=_ATLAS_TYPE_OF_KIND.get(Kind(definition.kind), "string"),
                is_optional=not definition.required,
                is_unique=definition.name == "qualifiedName",
            )
    return list(by_name.values())
