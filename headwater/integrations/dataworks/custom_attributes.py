"""The actions on custom attributes, which are the same as Headwater's own."""

import re

from catalog.errors import ConflictError, HeadwaterError
from catalog.models import AttributeDefinition
from catalog.types.attributes import Kind
from catalog.write.custom_attributes import (
    custom_attributes,
    define_custom_attribute,
    remove_custom_attribute,
)
from headwater.integrations.dataworks.calls import Call, Json
from headwater.integrations.dataworks.errors import not_found
from headwater.integrations.dataworks.lists import TIME_OR_NAME, filter_by, page_by_number, sort_by

_ID_PREFIX = "custom-attribute:"
_ID = re.compile(rf"{_ID_PREFIX}[A-Za-z][A-Za-z0-9_]{{0,98}}")
_KINDS = {"ENUM": Kind.ENUM, "TEXT": Kind.TEXT, "HYPERLINK": Kind.LINK}
_WILDCARDS = {"Table": "*-table", "Column": "*-column", "Database": "*-database"}


def create_custom_attribute(call: Call) -> Json:
    call.require_admin()
    id_ = call.required("Id")
    kind = call.required("Type")
    call.required("DisplayName")
    call.required("EntityTypes")
    if not _ID.fullmatch(id_) or kind not in _KINDS:
        kinds = ", ".join(_KINDS)
        raise HeadwaterError(f"The Id is like {_ID_PREFIX}tier, and the Type one of {kinds}.")
    name = id_.removeprefix(_ID_PREFIX)
    if custom_attributes().filter(name=name).exists():
        raise ConflictError(f"The custom attribute {id_} already exists.")
    definition = AttributeDefinition(name=name, kind=_KINDS[kind])
    return _save(call, definition, call.comma_list("EntityTypes"))


def update_custom_attribute(call: Call) -> Json:
    definition = _find(call)
    type_names = call.comma_list("EntityTypes") or [each.name for each in definition.types.all()]
    return _save(call, definition, type_names)


def get_custom_attribute(call: Call) -> Json:
    return {"CustomAttribute": _describe(_find(call))}


def list_custom_attributes(call: Call) -> Json:
    found = [_describe(definition) for definition in custom_attributes().order_by("id")]
    found = filter_by(call, found, ("DisplayName", "Comment"))
    if type_names := call.comma_list("EntityTypes"):
        wanted = {*type_names, *(f"*-{name.rpartition('-')[2]}" for name in type_names)}
        found = [each for each in found if wanted.intersection(each["EntityTypes"])]
    found = sort_by(call, found, (*TIME_OR_NAME, "DisplayName"))
    return page_by_number(call, "CustomAttributes", found)


def delete_custom_attribute(call: Call) -> Json:
    call.require_admin()
    remove_custom_attribute(_find(call), call.editor)
    return {"Result": True}


def _find(call: Call) -> AttributeDefinition:
    id_ = call.required("Id")
    definition = custom_attributes().filter(name=id_.removeprefix(_ID_PREFIX)).first()
    if definition is None:
        raise not_found("custom attribute", id_)
    return definition


def _describe(definition: AttributeDefinition) -> Json:
    return {
        "Id": _ID_PREFIX + definition.name,
        "DisplayName": definition.title,
        "Comment": definition.description,
        "Type": next(name for name, kind in _KINDS.items() if kind == definition.kind),
        "ValueEnums": definition.options,
        "EntityTypes": [_WILDCARDS.get(each.name, each.name) for each in definition.types.all()],
        "DisplayEnabled": definition.shown,
        "SearchFilterEnabled": definition.filterable,
    }


def _save(call: Call, definition: AttributeDefinition, type_names: list[str]) -> Json:
    if len(call.optional("DisplayName")) >= 128 or len(call.optional("Comment")) >= 256:
        raise HeadwaterError("DisplayName has under 128 characters, and Comment under 256.")
    if call.flag("SearchFilterEnabled") and definition.kind != Kind.ENUM:
        raise HeadwaterError("Only an ENUM can be a search filter.")
    call.require_admin()
    definition.label = call.optional("DisplayName", definition.label)
    definition.description = call.optional("Comment", definition.description)
    definition.options = [*definition.options, *call.comma_list("ValueEnums")]
    definition.shown = call.flag("DisplayEnabled", default=definition.shown)
    definition.filterable = call.flag("SearchFilterEnabled", default=definition.filterable)
    define_custom_attribute(
        definition, [_own_type_name(call, name) for name in type_names], call.editor
    )
    return {"Result": True}


def _own_type_name(call: Call, given: str) -> str:
    """Headwater's name for a type. A crawled one, such as mysql-table, stands for every table."""
    if given.startswith("custom_") or call.validator.tree.find(given):
        return given
    for name, wildcard in _WILDCARDS.items():
        if given.endswith(wildcard.removeprefix("*")):
            return name
    return given
