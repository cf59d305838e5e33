"""Making, reading, changing and deleting entities."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from catalog.errors import ConflictError, ForbiddenError, HeadwaterError, NotFoundError, quoted
from catalog.read.types import type_counts
from catalog.types.attributes import Kind, as_text
from headwater.integrations.dataworks.calls import BY_TIME_OR_NAME, Call, Json
from headwater.integrations.dataworks.identifiers import (
    common_fields,
    custom_values,
    entity_to_read,
    id_of,
    place_to_write,
)
from lineage.formats.dataworks import ids
from lineage.formats.dataworks.entities import (
    BUILT_IN,
    COLUMNS,
    COMMENT,
    PARENT,
    NewEntity,
    columns_in,
    place_columns,
    plan_entity,
    properties_of,
)
from lineage.formats.documents import checked
from lineage.imports.attribute_values import client_value
from lineage.programs.shown import Shown, shown

_MOST_CREATED, _MOST_DELETED = 5, 10


def _check_batch(types: list[object], most: int) -> None:
    if not 0 < len(types) <= most or any(each != types[0] for each in types):
        raise HeadwaterError(f"A batch holds 1 to {most} entities, all of one type.")


def _row_result(known: Json, work: Callable[[], None]) -> Json:
    """`work` may add to what is known of the row."""
    try:
        work()
    except ForbiddenError:
        raise
    except HeadwaterError as error:
        return known | {"Success": False, "ErrorMessage": str(error)}
    return known | {"Success": True}


def batch_create_meta_entities(call: Call) -> Json:
    rows = [row if isinstance(row, dict) else {} for row in call.json("Entities", list)]
    _check_batch([row.get("EntityType") for row in rows], _MOST_CREATED)

    def create(row: Json, known: Json) -> None:
        planned = plan_entity(checked(NewEntity, row), writer.resolver, call.attributes)
        writer.require((existing := planned.existing(writer.resolver)) or planned.top)
        if existing:
            known["Id"] = ids.id_of_place(existing)
            raise ConflictError(f"The entity {known['Id']} already exists.")
        placed = planned.placed(writer.resolver)
        for place, properties in placed:
            writer.update(place, properties)
        known["Id"] = ids.id_of_place(placed[0][0])

    with call.writing("Created entities") as writer:
        named = [(row, {key: row.get(key) for key in ("Name", "EntityType")}) for row in rows]
        return {
            "Results": [_row_result(known, partial(create, row, known)) for row, known in named]
        }


def batch_delete_meta_entities(call: Call) -> Json:
    wanted = call.listed("Ids")
    _check_batch([id_.partition(":")[0] for id_ in wanted], _MOST_DELETED)

    def delete(known: Json) -> None:
        place = place_to_write(call, writer, known["Id"])
        known |= {"Name": place.name, "EntityType": place.type}
        writer.remove(place)

    with call.writing("Deleted entities") as writer:
        return {
            "Results": [
                _row_result(known, partial(delete, known)) for known in ({"Id": i} for i in wanted)
            ]
        }


def update_meta_entity(call: Call) -> Json:
    id_, given = call.required("Id"), call.json("Attributes", dict)
    with call.writing("Updated an entity") as writer:
        place = place_to_write(call, writer, id_)
        level = (ids.extended(place.type) or ("", ""))[1]
        if (
            level
            and PARENT in given
            and ids.find(writer.resolver, str(given.pop(PARENT))) is not place.parent
        ):
            raise HeadwaterError("An entity's parent cannot change.")
        if level == "table" and COLUMNS in given:
            columns = place_columns(writer.resolver, place, columns_in(given.pop(COLUMNS)))
            for old in set(writer.resolver.children(place)).difference(dict(columns)):
                writer.remove(old)
            for column, properties in columns:
                writer.update(column, properties)
        changes = properties_of(
            place.type, place.role, given, call.json("CustomAttributes", dict), call.attributes
        )
        changes |= {COMMENT: [call.given["Comment"]]} if "Comment" in call.given else {}
        if given:
            call.attributes.require_whole(place.type, writer.properties(place) | changes)
        writer.update(place, changes)
    return {"Result": {"Id": id_, "Success": True}}


def _as_json(call: Call, each: Shown) -> Json:
    entity, known = each.entity, call.attributes.of(each.entity.type)
    level = (ids.extended(entity.type) or ("", ""))[1]
    attributes = {
        name: as_text(client_value(known[name], values))
        if known[name].kind == Kind.DATE
        else each.text(name)
        for name, values in each.facts.values.items()
        if name in known and not known[name].is_custom
    }
    attributes |= {name: each.text(name) for name in BUILT_IN.get(level, ()) if each.text(name)}
    attributes |= {PARENT: id_of(entity.parent)} if level and entity.parent else {}
    if level == "table":
        columns = shown(call.reader, call.reader.ordered_children(entity.id))
        attributes[COLUMNS] = json.dumps(
            [
                {
                    "name": c.entity.name,
                    "type": c.facts.data_type,
                    "comment": c.text(COMMENT),
                    "position": c.facts.order,
                }
                for c in columns
            ]
        )
    more = {"EntityType": entity.type, "OwnerId": each.creator, "Attributes": attributes}
    return common_fields(each) | more | {"CustomAttributes": custom_values(call, each)}


def get_meta_entity(call: Call) -> Json:
    return {
        "MetaEntity": _as_json(
            call, shown(call.reader, [entity_to_read(call, call.required("Id"))])[0]
        )
    }


def list_meta_entities(call: Call) -> Json:
    reader, tree, name = call.reader, call.attributes.tree, call.required("EntityType")
    if not (found := tree.find(name)) or found.pk not in type_counts(reader, tree):
        raise NotFoundError(f"The entity type {quoted(name)} is not found.")
    entities = shown(
        reader,
        np.flatnonzero(reader.visible & np.isin(reader.state.type, tree.descendants([found.pk]))),
    )
    items = [common_fields(each) | {"entity": each} for each in entities]
    for side in ("Attribute", "CustomAttribute"):
        for wanted in call.json(f"{side}Filters", list):
            items = [i for i in items if _passes(_as_json(call, i["entity"])[f"{side}s"], wanted)]
    page = call.page_by_token(
        "MetaEntities", call.ordered(call.matching(items, "Name", "Comment"), BY_TIME_OR_NAME)
    )
    page["PagingInfo"]["MetaEntities"] = [
        _as_json(call, i["entity"]) for i in page["PagingInfo"]["MetaEntities"]
    ]
    return page


def _passes(values: Json, wanted: Any) -> bool:
    if not (isinstance(wanted, dict) and isinstance(wanted.get("Values"), list)):
        raise HeadwaterError("A filter has a Key and Values.")
    own = values.get(str(wanted.get("Key")), [])
    if isinstance(own, str):
        own = [own, *(map(as_text, _items_in(own)))]
    return any(value in own for value in wanted["Values"])


def _items_in(text: str) -> list[Any]:
    try:
        return list(json.loads(text)) if text.startswith("[") else []
    except ValueError:
        return []


ACTIONS = (
    batch_create_meta_entities,
    batch_delete_meta_entities,
    update_meta_entity,
    get_meta_entity,
    list_meta_entities,
)
