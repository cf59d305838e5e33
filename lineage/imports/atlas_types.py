"""Every type and tag, as an Atlas definition."""

from collections.abc import Iterable

from catalog.models import AtlasDefinition, AttributeDefinition, EntityType, Tag
from catalog.read.tags import TagTree
from catalog.types.attributes import Kind
from catalog.types.tree import TypeTree
from catalog.vocabulary import Role
from lineage.formats.atlas.documents import AttributeDef, Definition
from lineage.formats.atlas.type_system import TypeSystem

_TYPE_NAMES = {
    Kind.INT: "int",
    Kind.FLOAT: "double",
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "date",
    Kind.ARRAY: "array<string>",
    Kind.JSON: "map<string,string>",
}
_BASES = {Role.DATASET: "DataSet", Role.FIELD: "DataSet", Role.PROCESS: "Process"}


def atlas_type_system(tree: TypeTree) -> TypeSystem:
    """Where a type and a tag share a name, the type has it."""
    given = {row.name: Definition.model_validate(row.body) for row in AtlasDefinition.objects.all()}
    tags = TagTree.load()
    living = [
        _of_tag(tag, tags, given.get(tag.name))
        for tag in Tag.objects.filter(deleted_in=None).prefetch_related("attributes", "applies_to")
    ]
    living += (_of_type(stored, tree, given.get(stored.name)) for stored in tree.by_id.values())
    others = [d for d in given.values() if d.category not in ("ENTITY", "CLASSIFICATION")]
    return TypeSystem([*others, *living])


def _of_type(stored: EntityType, tree: TypeTree, given: Definition | None) -> Definition:
    own = [d for d in tree.own_attributes.get(stored.pk, []) if not d.is_custom]
    above = [tree.by_id[supertype].name for supertype in tree.supertypes(stored.pk)]
    if stored.origin == EntityType.Origin.BUILT_IN and above:
        above = above[:1]
    elif not given and "Referenceable" not in (
        tree.by_id[t].name for t in tree.ancestors([stored.pk])
    ):
        above.append(_BASES.get(Role(stored.role), "Asset"))  # what came from elsewhere fits in too
    return _overlaid(given, stored.name, "ENTITY", stored.description, above, own)


def _of_tag(tag: Tag, tags: TagTree, given: Definition | None) -> Definition:
    parent = tags.by_id[tag.pk].parent_id if tag.pk in tags.by_id else None
    above = [tags.by_id[parent].name] if parent else []
    made = _overlaid(
        given, tag.name, "CLASSIFICATION", tag.description, above, tag.attributes.all()
    )
    return made.model_copy(update={"entity_types": [each.name for each in tag.applies_to.all()]})


def _overlaid(
    given: Definition | None,
    name: str,
    category: str,
    description: str,
    above: list[str],
    own: Iterable[AttributeDefinition],
) -> Definition:
    base = (
        given if given and given.category == category else Definition(name=name, category=category)
    )
    attributes = {attribute.name: attribute for attribute in base.attribute_defs}
    for each in own:
        attributes.setdefault(
            each.name,
            AttributeDef(
                name=each.name,
                type_name=_TYPE_NAMES.get(Kind(each.kind), "string"),
                is_optional=not each.required,
                is_unique=each.name == "qualifiedName",
            ),
        )
    changes = {
        "description": description,
        "super_types": above,
        "attribute_defs": list(attributes.values()),
    }
    return base.model_copy(update=changes)
