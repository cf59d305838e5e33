"""Entity definitions, which are Headwater's types."""

import re
from typing import Literal

import numpy as np
from pydantic import Field, RootModel

from catalog.database.lock import write_lock
from catalog.errors import ConflictError, HeadwaterError, NotFoundError, quoted
from catalog.models import AttributeDefinition, EntityType
from catalog.vocabulary import Role
from catalog.write.types import TypeDraft, define_type, delete_type, extend_table_model, family_of
from headwater.integrations.dataworks.calls import BY_TIME_OR_NAME, Call, Json
from lineage.formats.dataworks import ids
from lineage.formats.documents import Document, checked

_NAME = re.compile(r"[a-z0-9][a-z0-9_]*")
_LONGEST_LABEL = 32


class AttributeDef(Document):
    name: str = Field(alias="Name", pattern=r"^[A-Za-z0-9][A-Za-z0-9_]{0,63}$")
    kind: Literal["STRING", "TEXT", "INT", "FLOAT", "BOOLEAN", "DATE", "ARRAY", "ENUM", "JSON"] = (
        Field("STRING", alias="Type")
    )
    label: str = Field("", alias="DisplayName")
    description: str = Field("", alias="Description")
    is_optional: bool = Field(True, alias="IsOptional")
    options: list[str] = Field(default_factory=list, alias="AllowedValues")
    shown: bool = Field(True, alias="DisplayEnabled")
    filterable: bool = Field(False, alias="SearchFilterEnabled")

    @classmethod
    def of(cls, stored: AttributeDefinition) -> "AttributeDef":
        same: Json = {name: getattr(stored, name, None) for name in cls.model_fields}
        same |= {"kind": stored.kind.upper(), "is_optional": not stored.required}
        return cls.model_construct(**same)

    def as_definition(self) -> AttributeDefinition:
        same = self.model_dump(exclude={"is_optional", "kind"})
        return AttributeDefinition(**same, kind=self.kind.lower(), required=not self.is_optional)


def _given(call: Call, name: str) -> list[AttributeDef]:
    return checked(RootModel[list[AttributeDef]], call.json(name, list)).root


def _label(text: str) -> str:
    if len(text) > _LONGEST_LABEL:
        raise HeadwaterError(f"DisplayName has at most {_LONGEST_LABEL} characters.")
    return text


def _is_ours(stored: EntityType) -> bool:
    is_table = (ids.extended(stored.name) or ("", ""))[1] == "table"
    return stored.origin == EntityType.Origin.DEFINED and (
        is_table or stored.name.startswith(ids.CUSTOM_ENTITY)
    )


def _stored(call: Call) -> EntityType:
    found = call.attributes.tree.find(name := call.required("EntityType"))
    if not (found and _is_ours(found)):
        raise NotFoundError(
            f"The entity definition {quoted(name)} is not found: it does not exist."
        )
    return found


def _attributes(call: Call, stored: EntityType) -> list[AttributeDef]:
    own = call.attributes.tree.own_attributes.get(stored.pk, [])
    return [AttributeDef.of(definition) for definition in own if not definition.is_custom]


def _as_json(call: Call, stored: EntityType) -> Json:
    return {
        "EntityType": stored.name,
        "Name": stored.name.removeprefix(ids.CUSTOM_ENTITY).removeprefix("custom_"),
        "DisplayName": stored.label,
        "Description": stored.description,
        "Extend": "TABLE" if ids.extended(stored.name) else "NONE",
        "AttributeDefs": [each.model_dump(by_alias=True) for each in _attributes(call, stored)],
    }


def create_meta_entity_def(call: Call) -> Json:
    editor, name, extend = call.admin(), call.required("Name"), call.given.get("Extend") or "NONE"
    attributes, stem = _given(call, "AttributeDefs"), name.removesuffix("-table")
    is_table = extend == "TABLE"
    if extend not in ("NONE", "TABLE") or not _NAME.fullmatch(stem) or is_table == (stem == name):
        raise HeadwaterError(
            "A Name has lower-case letters, digits or _. With Extend=TABLE it ends in -table."
        )
    if is_table and (attributes or stem == "entity"):
        raise HeadwaterError(
            "A definition that extends TABLE has no AttributeDefs, and a name of its own."
        )
    type_name = f"custom_{name}" if is_table else f"{ids.CUSTOM_ENTITY}{name}"
    if call.attributes.is_defined(type_name):
        raise ConflictError(f"The entity definition {type_name} already exists.")
    definitions = [each.as_definition() for each in attributes]
    draft = TypeDraft(
        type_name,
        Role.DATASET,
        (),
        definitions,
        _label(call.required("DisplayName")),
        call.given.get("Description", ""),
    )
    if is_table:
        extend_table_model(draft, editor, [f"custom_{stem}-{level}" for level in ids.LEVELS])
    else:
        define_type(draft, editor)
    return {"EntityType": type_name}


def get_meta_entity_def(call: Call) -> Json:
    return {"MetaEntityDef": _as_json(call, _stored(call))}


def list_meta_entity_defs(call: Call) -> Json:
    found = [
        _as_json(call, t) for _, t in sorted(call.attributes.tree.by_id.items()) if _is_ours(t)
    ]
    found = call.matching(found, "DisplayName", "Description", "Extend")
    return call.page("MetaEntityDefs", call.ordered(found, BY_TIME_OR_NAME | {"DisplayName": None}))


def update_meta_entity_def(call: Call) -> Json:
    editor, stored, tree = call.admin(), _stored(call), call.attributes.tree
    attributes, added = (
        {each.name: each for each in _attributes(call, stored)},
        _given(call, "NewAttributeDefs"),
    )
    if not all(each.is_optional for each in added):
        raise HeadwaterError("A new attribute must be optional.")
    for change in _given(call, "UpdateAttributeDefs"):
        if not (old := attributes.get(change.name)):
            raise NotFoundError(f"The attribute {quoted(change.name)} is not found.")
        new = old.model_copy(update=change.model_dump(exclude_unset=True))
        if (new.kind, new.is_optional) != (old.kind, old.is_optional):
            raise HeadwaterError("An attribute's Type and IsOptional cannot change.")
        attributes[old.name] = new.model_copy(update={"options": [*old.options, *new.options]})
    draft = TypeDraft(
        stored.name,
        supertypes=[tree.by_id[above].name for above in tree.supertypes(stored.pk)],
        attributes=[each.as_definition() for each in (*attributes.values(), *added)],
        label=_label(call.given["DisplayName"]) if call.given.get("DisplayName") else stored.label,
        description=call.given.get("Description", stored.description),
    )
    define_type(draft, editor, stored)
    return {}


def delete_meta_entity_def(call: Call) -> Json:
    editor, stored = call.admin(), _stored(call)
    family = [member.pk for member in family_of(call.attributes.tree, stored)]
    with write_lock(wait=False):
        with call.writing(f"Deleted all of the type {stored.name}") as writer:
            living = np.flatnonzero(call.reader.visible & np.isin(call.reader.state.type, family))
            tops = living[~np.isin(call.reader.state.tree.parent[living], living)]
            for place in filter(
                None, map(writer.resolver.living, tops.tolist() * call.flag("Force"))
            ):
                writer.remove(place)
        delete_type(stored, editor)
    return {}


ACTIONS = (
    create_meta_entity_def,
    get_meta_entity_def,
    list_meta_entity_defs,
    update_meta_entity_def,
    delete_meta_entity_def,
)
