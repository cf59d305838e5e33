"""Type definitions."""

import uuid

from catalog.database.lock import write_lock
from catalog.errors import ConflictError, ForbiddenError, NotFoundError, quoted
from catalog.read.types import known_types
from headwater.integrations.atlas.calls import AtlasError, Call
from lineage.formats.atlas.documents import CATEGORIES, Definition, Definitions, Json
from lineage.imports.atlas_definitions import delete_definition, exists, save_definitions

_GUIDS = uuid.UUID("6f1e3f0c-5a0b-4c57-9d0e-0b7d1b1f7a11")


def _guid(name: str) -> str:
    return str(uuid.uuid5(_GUIDS, name))


def _known(call: Call) -> list[Definition]:
    """A type that was only met in a file shows if the caller sees one of its entities."""
    tree = call.attributes.tree
    hidden = {t.name for t in tree.by_id.values()} - {
        t.name for t in known_types(call.reader, tree)
    }
    return [
        definition for definition in call.types.by_name.values() if definition.name not in hidden
    ]


def _as_json(call: Call, definition: Definition) -> Json:
    slots = call.types.slots(definition.name) if definition.category == "ENTITY" else {}
    relationships = [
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
    more = {"guid": _guid(definition.name), "relationshipAttributeDefs": relationships}
    return {"typeVersion": "1.0"} | definition.as_json() | more


def _grouped(call: Call, definitions: list[Definition]) -> Json:
    return {
        key: [_as_json(call, d) for d in definitions if d.category == c]
        for key, c in CATEGORIES.items()
    }


def _chosen(call: Call) -> list[Definition]:
    category, name, above = (call.parameter(key) for key in ("type", "name", "supertype"))
    return [
        d
        for d in _known(call)
        if category.upper() in ("", d.category)
        and name in ("", d.name)
        and above in ("", *call.types.ancestors(d.name)[1:])
    ]


def get_all(call: Call) -> Json:
    return _grouped(call, _chosen(call))


def headers(call: Call) -> list[Json]:
    return [{"guid": _guid(d.name), "name": d.name, "category": d.category} for d in _chosen(call)]


def get_one(call: Call, key: str) -> Json:
    if found := next((d for d in _known(call) if key in (d.name, _guid(d.name))), None):
        return _as_json(call, found)
    raise AtlasError("404-00-001", f"Given typename {key} was invalid")


def _check_rights(call: Call, categories: list[str]) -> None:
    if not (call.user.is_admin or (call.user.may_curate and set(categories) <= {"CLASSIFICATION"})):
        raise ForbiddenError("Only admins may change types. Stewards may change classifications.")


def save(call: Call) -> Json:
    given = list(call.body(Definitions).all())
    _check_rights(call, [definition.category for definition in given])
    with write_lock(wait=False):
        for definition in given:
            if call.request.method == "POST" and exists(definition, call.types):
                raise AtlasError("409-00-001", f"Given type {definition.name} already exists")
            if (
                call.request.method == "PUT"
                and call.types.category(definition.name) != definition.category
            ):
                raise AtlasError(
                    "404-00-001", f"There is no such type as {quoted(definition.name)}."
                )
        try:
            save_definitions(given, call.editor)
        except NotFoundError as error:
            raise AtlasError("404-00-001", str(error)) from None
    after = Call(call.user, call.request)
    return _grouped(after, [after.types.by_name.get(d.name, d) for d in given])


def delete(call: Call, key: str = "") -> None:
    names = [key] if key else [definition.name for definition in call.body(Definitions).all()]
    _check_rights(call, [call.types.category(name) or "CLASSIFICATION" for name in names])
    with write_lock(wait=False):
        while names:  # one may be in use by another that is to go too
            refused = {name: error for name in names if (error := _try_to_delete(call, name))}
            if len(refused) == len(names):
                raise AtlasError("409-00-002", str(refused[names[0]]))
            names = list(refused)


def _try_to_delete(call: Call, name: str) -> ConflictError | None:
    try:
        delete_definition(name, call.reader, call.editor)
    except NotFoundError as error:
        raise AtlasError("404-00-001", str(error)) from None
    except ConflictError as error:
        return error
    return None
