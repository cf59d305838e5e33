"""Custom attributes, which are Headwater's own."""

import re

from catalog.errors import ConflictError, HeadwaterError, NotFoundError, quoted
from catalog.models import AttributeDefinition
from catalog.types.attributes import Kind
from catalog.write.custom_attributes import custom_attributes, define_custom, delete_custom
from headwater.integrations.dataworks.calls import BY_TIME_OR_NAME, Call, Json

_PREFIX = "custom-attribute:"
_ID = re.compile(rf"{_PREFIX}[A-Za-z][A-Za-z0-9_]{{0,98}}")
_KINDS = {"ENUM": Kind.ENUM, "TEXT": Kind.TEXT, "HYPERLINK": Kind.LINK}
_WILDCARDS = {"Table": "*-table", "Column": "*-column", "Database": "*-database"}


def _stored(call: Call) -> AttributeDefinition:
    if found := custom_attributes().filter(name=call.required("Id").removeprefix(_PREFIX)).first():
        return found
    raise NotFoundError(
        f"The custom attribute {quoted(call.given['Id'])} is not found: it does not exist."
    )


def _as_json(stored: AttributeDefinition) -> Json:
    return {
        "Id": _PREFIX + stored.name,
        "DisplayName": stored.title,
        "Comment": stored.description,
        "Type": next(name for name, kind in _KINDS.items() if kind == stored.kind),
        "ValueEnums": stored.options,
        "EntityTypes": [_WILDCARDS.get(each.name, each.name) for each in stored.types.all()],
        "DisplayEnabled": stored.shown,
        "SearchFilterEnabled": stored.filterable,
    }


def _type_name(call: Call, given: str) -> str:
    """A crawled type, such as mysql-table, stands for every table."""
    usual = (name for name, wildcard in _WILDCARDS.items() if given.endswith(wildcard[1:]))
    return (
        given
        if given.startswith("custom_") or call.attributes.tree.find(given)
        else next(usual, given)
    )


def _save(call: Call, definition: AttributeDefinition, types: list[str]) -> Json:
    definition.label = call.given.get("DisplayName", definition.label)
    definition.description = call.given.get("Comment", definition.description)
    definition.options = [*definition.options, *call.listed("ValueEnums")]
    definition.shown = call.flag("DisplayEnabled", otherwise=definition.shown)
    definition.filterable = call.flag("SearchFilterEnabled", otherwise=definition.filterable)
    if len(call.given.get("DisplayName", "")) >= 128 or len(call.given.get("Comment", "")) >= 256:
        raise HeadwaterError("DisplayName has under 128 characters, and Comment under 256.")
    if call.flag("SearchFilterEnabled") and definition.kind != Kind.ENUM:
        raise HeadwaterError("Only an ENUM can be a search filter.")
    define_custom(definition, [_type_name(call, name) for name in types], call.admin())
    return {"Result": True}


def create_custom_attribute(call: Call) -> Json:
    call.admin()
    id_, kind, _, _ = map(call.required, ("Id", "Type", "DisplayName", "EntityTypes"))
    if not _ID.fullmatch(id_) or kind not in _KINDS:
        raise HeadwaterError(
            f"The Id is like {_PREFIX}tier, and the Type one of {', '.join(_KINDS)}."
        )
    if custom_attributes().filter(name=(name := id_.removeprefix(_PREFIX))).exists():
        raise ConflictError(f"The custom attribute {id_} already exists.")
    return _save(
        call, AttributeDefinition(name=name, kind=_KINDS[kind]), call.listed("EntityTypes")
    )


def update_custom_attribute(call: Call) -> Json:
    stored = _stored(call)
    return _save(
        call, stored, call.listed("EntityTypes") or [each.name for each in stored.types.all()]
    )


def get_custom_attribute(call: Call) -> Json:
    return {"CustomAttribute": _as_json(_stored(call))}


def list_custom_attributes(call: Call) -> Json:
    found = call.matching(
        list(map(_as_json, custom_attributes().order_by("id"))), "DisplayName", "Comment"
    )
    types = {
        spelling
        for name in call.listed("EntityTypes")
        for spelling in (name, f"*-{name.rpartition('-')[2]}")
    }
    found = [each for each in found if not types or types & set(each["EntityTypes"])]
    return call.page(
        "CustomAttributes", call.ordered(found, BY_TIME_OR_NAME | {"DisplayName": None})
    )


def delete_custom_attribute(call: Call) -> Json:
    editor = call.admin()
    delete_custom(_stored(call), editor)
    return {"Result": True}


ACTIONS = (
    create_custom_attribute,
    update_custom_attribute,
    get_custom_attribute,
    list_custom_attributes,
    delete_custom_attribute,
)
