"""The routes for type definitions: entity types, classifications, relationships and the rest."""

import uuid

from catalog.database.lock import write_lock
from catalog.errors import ConflictError, ForbiddenError, NotFoundError, quoted
from catalog.read.tags import TagTree
from catalog.read.types import known_types
from catalog.types.tree import TypeTree
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.errors import NO_SUCH_TYPE, AtlasError, no_such_type
from lineage.formats.atlas.documents import CATEGORIES, Definition, Definitions, Json
from lineage.formats.atlas.type_system import TypeSystem
from lineage.imports.atlas_definitions import delete_definition, is_taken, save_definitions
from lineage.imports.atlas_types import atlas_type_system

_GUID_NAMESPACE = uuid.UUID("6f1e3f0c-5a0b-4c57-9d0e-0b7d1b1f7a11")


def get_all(call: Call) -> Json:
    return _by_category(call.types, _filtered_definitions(call))


def get_headers(call: Call) -> list[Json]:
    return [
        {"guid": _guid(definition), "name": definition.name, "category": definition.category}
        for definition in _filtered_definitions(call)
    ]


def get_one(call: Call, key: str) -> Json:
    for definition in _known_definitions(call):
        if key in (definition.name, _guid(definition)):
            return _describe(call.types, definition)
    raise no_such_type(key)


def save(call: Call) -> Json:
    """POST makes definitions, and PUT changes them."""
    given = list(call.body(Definitions).all())
    _require_right_to_change(call, [(each.name, each.category) for each in given])
    with write_lock(wait=False):
        for definition in given:
            name = definition.name
            if call.request.method == "POST" and is_taken(definition, call.types):
                raise AtlasError("409-00-001", f"Given type {name} already exists")
            if call.request.method == "PUT" and call.types.category(name) != definition.category:
                raise AtlasError(NO_SUCH_TYPE, f"There is no such type as {quoted(name)}.")
        try:
            save_definitions(given, call.editor)
        except NotFoundError as error:
            raise AtlasError(NO_SUCH_TYPE, str(error)) from None
    types = atlas_type_system(TypeTree())
    return _by_category(types, [types.by_name.get(each.name, each) for each in given])


def delete(call: Call, key: str = "") -> None:
    names = [key] if key else [definition.name for definition in call.body(Definitions).all()]
    categories = [(name, call.types.category(name) or "CLASSIFICATION") for name in names]
    _require_right_to_change(call, categories)
    with write_lock(wait=False):
        # One may be in use by another that is to go too, so try again while any goes.
        while names:
            in_use = _delete_unused(call, names)
            if len(in_use) == len(names):
                raise AtlasError("409-00-002", str(in_use[names[0]]))
            names = list(in_use)


def _delete_unused(call: Call, names: list[str]) -> dict[str, ConflictError]:
    """Delete those that can go, and return why each of the others cannot."""
    in_use = {}
    for name in names:
        try:
            delete_definition(name, call.reader, call.editor)
        except NotFoundError as error:
            raise AtlasError(NO_SUCH_TYPE, str(error)) from None
        except ConflictError as error:
            in_use[name] = error
    return in_use


def _require_right_to_change(call: Call, names_and_categories: list[tuple[str, str]]) -> None:
    if call.user.is_admin:
        return
    categories = {category for _, category in names_and_categories}
    if not (call.user.may_curate and categories <= {"CLASSIFICATION"}):
        raise ForbiddenError("Only admins may change types. Stewards may change classifications.")
    tags = TagTree.load()
    if any(tags.find(name) for name, _ in names_and_categories):
        call.reader.require_whole_catalog("change or delete a classification")


def _known_definitions(call: Call) -> list[Definition]:
    """All but the types that were only met in files, and of which the user sees no entity."""
    tree = call.validator.tree
    known = {each.name for each in known_types(call.reader, tree)}
    hidden = {each.name for each in tree.by_id.values()} - known
    shown = (each for each in call.types.by_name.values() if each.name not in hidden)
    return [_without_types(definition, hidden) for definition in shown]


def _without_types(definition: Definition, hidden: set[str]) -> Definition:
    """Take these out of the types that a classification applies to."""
    if not definition.entity_types:
        return definition
    kept = [name for name in definition.entity_types if name not in hidden]
    return definition.model_copy(update={"entity_types": kept})


def _filtered_definitions(call: Call) -> list[Definition]:
    found = _known_definitions(call)
    if category := call.parameter("type"):
        found = [each for each in found if each.category == category.upper()]
    if name := call.parameter("name"):
        found = [each for each in found if each.name == name]
    if supertype := call.parameter("supertype"):
        found = [each for each in found if supertype in call.types.ancestors(each.name)[1:]]
    return found


def _guid(definition: Definition) -> str:
    return str(uuid.uuid5(_GUID_NAMESPACE, definition.name))


def _by_category(types: TypeSystem, definitions: list[Definition]) -> Json:
    return {
        key: [_describe(types, each) for each in definitions if each.category == category]
        for key, category in CATEGORIES.items()
    }


def _describe(types: TypeSystem, definition: Definition) -> Json:
    slots = types.slots(definition.name) if definition.category == "ENTITY" else {}
    relationship_attributes = [
        {
            "name": name,
            "typeName": f"array<{slot.type}>" if slot.is_many else slot.type,
            "isOptional": True,
            "cardinality": "SET" if slot.is_many else "SINGLE",
            "relationshipTypeName": slot.relationship,
        }
        for name, slot in slots.items()
        if slot.relationship
    ]
    return {
        "typeVersion": "1.0",
        **definition.dump(),
        "guid": _guid(definition),
        "relationshipAttributeDefs": relationship_attributes,
    }
