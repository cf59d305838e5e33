"""The actions on entity definitions, which are Headwater's types."""

import re
from typing import Literal

from pydantic import Field, RootModel

from catalog.database.lock import write_lock
from catalog.errors import ConflictError, HeadwaterError, NotFoundError, quoted
from catalog.models import AttributeDefinition, EntityType
from catalog.types.tree import family_of
from catalog.vocabulary import Role
from catalog.write.types import TypeDraft, define_type, delete_type, extend_table_model
from headwater.integrations.dataworks.calls import Call, Json
from headwater.integrations.dataworks.errors import not_found
from headwater.integrations.dataworks.identifiers import level_of
from headwater.integrations.dataworks.lists import TIME_OR_NAME, filter_by, page_by_number, sort_by
from lineage.external_apis import selections
from lineage.formats.dataworks import ids
from lineage.formats.documents import Document, checked

_NAME = re.compile(r"[a-z0-9][a-z0-9_]*")
_LONGEST_DISPLAY_NAME = 32

_AttributeType = Literal[
    "STRING", "TEXT", "INT", "FLOAT", "BOOLEAN", "DATE", "ARRAY", "ENUM", "JSON"
]


class AttributeDef(Document):
    """An attribute of an entity definition. The fields are named as `AttributeDefinition`'s."""

    name: str = Field(alias="Name", pattern=r"^[A-Za-z0-9][A-Za-z0-9_]{0,63}$")
    kind: _AttributeType = Field("STRING", alias="Type")
    label: str = Field("", alias="DisplayName")
    description: str = Field("", alias="Description")
    is_optional: bool = Field(True, alias="IsOptional")
    options: list[str] = Field(default_factory=list, alias="AllowedValues")
    shown: bool = Field(True, alias="DisplayEnabled")
    filterable: bool = Field(False, alias="SearchFilterEnabled")

    @classmethod
    def of(cls, stored: AttributeDefinition) -> "AttributeDef":
        values: Json = {name: getattr(stored, name, None) for name in cls.model_fields}
        values |= {"kind": stored.kind.upper(), "is_optional": not stored.required}
        return cls.model_construct(**values)

    def as_definition(self) -> AttributeDefinition:
        values = self.model_dump(exclude={"is_optional", "kind"})
        return AttributeDefinition(**values, kind=self.kind.lower(), required=not self.is_optional)


def create_meta_entity_def(call: Call) -> Json:
    """Define a type or, with Extend=TABLE, a database, a table and a column type at once."""
    call.require_admin()
    name = call.required("Name")
    attributes = _given_attributes(call, "AttributeDefs")
    extend = call.optional("Extend") or "NONE"
    extends_table = extend == "TABLE"
    system = name.removesuffix("-table")
    if (
        extend not in ("NONE", "TABLE")
        or not _NAME.fullmatch(system)
        or extends_table != name.endswith("-table")
    ):
        raise HeadwaterError(
            "A Name has lower-case letters, digits or _. With Extend=TABLE it ends in -table."
        )
    if extends_table and (attributes or system == "entity"):
        raise HeadwaterError(
            "A definition that extends TABLE has no AttributeDefs, and a name of its own."
        )
    type_name = f"custom_{name}" if extends_table else f"{ids.CUSTOM_ENTITY}{name}"
    if call.validator.is_defined(type_name):
        raise ConflictError(f"The entity definition {type_name} already exists.")
    draft = TypeDraft(
        name=type_name,
        role=Role.DATASET,
        attributes=[each.as_definition() for each in attributes],
        label=_checked_display_name(call.required("DisplayName")),
        description=call.optional("Description"),
    )
    if extends_table:
        extend_table_model(draft, call.editor, [f"custom_{system}-{each}" for each in ids.LEVELS])
    else:
        define_type(draft, call.editor)
    return {"EntityType": type_name}


def get_meta_entity_def(call: Call) -> Json:
    return {"MetaEntityDef": _describe(call, _find(call))}


def list_meta_entity_defs(call: Call) -> Json:
    types = sorted(call.validator.tree.by_id.values(), key=lambda each: each.pk)
    found = [_describe(call, each) for each in types if _is_entity_definition(each)]
    found = filter_by(call, found, ("DisplayName", "Description", "Extend"))
    found = sort_by(call, found, (*TIME_OR_NAME, "DisplayName"))
    return page_by_number(call, "MetaEntityDefs", found)


def update_meta_entity_def(call: Call) -> Json:
    call.require_admin()
    entity_type = _find(call)
    attributes = {each.name: each for each in _stored_attributes(call, entity_type)}
    added = _given_attributes(call, "NewAttributeDefs")
    if not all(each.is_optional for each in added):
        raise HeadwaterError("A new attribute must be optional.")
    for change in _given_attributes(call, "UpdateAttributeDefs"):
        if change.name not in attributes:
            raise NotFoundError(f"The attribute {quoted(change.name)} is not found.")
        attributes[change.name] = _changed(attributes[change.name], change)
    tree = call.validator.tree
    draft = TypeDraft(
        name=entity_type.name,
        supertypes=[tree.by_id[above].name for above in tree.supertypes(entity_type.pk)],
        attributes=[each.as_definition() for each in (*attributes.values(), *added)],
        label=_checked_display_name(call.optional("DisplayName")) or entity_type.label,
        description=call.optional("Description", entity_type.description),
    )
    define_type(draft, call.editor, entity_type)
    return {}


def delete_meta_entity_def(call: Call) -> Json:
    """Delete a type. With Force, its entities are deleted first."""
    call.require_admin()
    entity_type = _find(call)
    with write_lock(wait=False):
        if call.flag("Force"):
            _delete_entities(call, entity_type)
        delete_type(entity_type, call.editor)
    return {}


def _delete_entities(call: Call, entity_type: EntityType) -> None:
    family = [member.pk for member in family_of(call.validator.tree, entity_type)]
    with call.writer(f"Deleted all of the type {entity_type.name}") as writer:
        reader = call.reader
        entities = selections.with_type_among(reader, selections.visible_entities(reader), family)
        for entity in selections.outermost(reader, entities).tolist():
            if node := writer.visible_node(entity):
                writer.remove(node)


def _is_entity_definition(entity_type: EntityType) -> bool:
    """Whether a type is one that this API makes, and so may list and change."""
    name = entity_type.name
    has_such_a_name = name.startswith(ids.CUSTOM_ENTITY) or level_of(name) == "table"
    return has_such_a_name and entity_type.origin == EntityType.Origin.DEFINED


def _find(call: Call) -> EntityType:
    name = call.required("EntityType")
    entity_type = call.validator.tree.find(name)
    if not (entity_type and _is_entity_definition(entity_type)):
        raise not_found("entity definition", name)
    return entity_type


def _describe(call: Call, entity_type: EntityType) -> Json:
    attributes = _stored_attributes(call, entity_type)
    return {
        "EntityType": entity_type.name,
        "Name": entity_type.name.removeprefix(ids.CUSTOM_ENTITY).removeprefix("custom_"),
        "DisplayName": entity_type.label,
        "Description": entity_type.description,
        "Extend": "TABLE" if level_of(entity_type.name) else "NONE",
        "AttributeDefs": [each.model_dump(by_alias=True) for each in attributes],
    }


def _stored_attributes(call: Call, entity_type: EntityType) -> list[AttributeDef]:
    own = call.validator.tree.own_attributes.get(entity_type.pk, [])
    return [AttributeDef.of(definition) for definition in own if not definition.is_custom]


def _given_attributes(call: Call, parameter: str) -> list[AttributeDef]:
    return checked(RootModel[list[AttributeDef]], call.json(parameter, list)).root


def _changed(old: AttributeDef, change: AttributeDef) -> AttributeDef:
    """An attribute after a change, which may add allowed values but takes none away."""
    new = old.model_copy(update=change.model_dump(exclude_unset=True))
    if new.kind != old.kind or new.is_optional != old.is_optional:
        raise HeadwaterError("An attribute's Type and IsOptional cannot change.")
    return new.model_copy(update={"options": [*old.options, *new.options]})


def _checked_display_name(text: str) -> str:
    if len(text) > _LONGEST_DISPLAY_NAME:
        raise HeadwaterError(f"DisplayName has at most {_LONGEST_DISPLAY_NAME} characters.")
    return text
