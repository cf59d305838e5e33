"""Entities and their headers, as Atlas shows them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from catalog.arrays import ints
from catalog.batch.properties import decode
from catalog.models import Claim
from catalog.properties import PropertySet
from catalog.snapshot.redirects import follow_redirects
from catalog.vocabulary import Role
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.classifications import classifications_of
from headwater.integrations.atlas.identifiers import (
    entity_in_route,
    entity_with,
    guid_in_route,
    guids_of,
    no_such_guid,
    place_named,
    visible,
)
from headwater.integrations.atlas.related_entities import Relationship, tied_to
from lineage.flows.terms import terms_by_entity
from lineage.formats.atlas.documents import Json
from lineage.formats.atlas.items import LABELS, QUALIFIED_NAME
from lineage.formats.atlas.type_system import Tie
from lineage.imports.attribute_values import client_value
from lineage.programs.row_resolver import RowResolver
from lineage.programs.shown import Shown, shown

_IN_HEADER = ("name", QUALIFIED_NAME, "owner", "description", "createTime")


def attributes_of(call: Call, each: Shown) -> Json:
    known, slots = (
        call.attributes.of(each.entity.type, each.role),
        call.types.slots(each.entity.type),
    )
    values: Json = {"name": each.entity.name, QUALIFIED_NAME: each.entity.path}
    for name, texts in each.facts.values.items():
        if (
            name not in (*slots, LABELS)
            and call.types.category(name.partition(".")[0]) != "BUSINESS_METADATA"
        ):
            values[name] = client_value(known[name], texts) if name in known else ", ".join(texts)
    return values


def _business_attributes(call: Call, each: Shown) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for name in each.facts.values:
        group, _, key = name.partition(".")
        if call.types.category(group) == "BUSINESS_METADATA" and (
            definition := call.types.attributes(group).get(key)
        ):
            value: Any = each.text(name)
            with suppress(ValueError):
                value = value if definition.type_name == "string" else json.loads(value)
            found.setdefault(group, {})[key] = value
    return found


def headers_of(call: Call, entities: Sequence[int], extra: Sequence[str] = ()) -> dict[int, Json]:
    guids, held = guids_of(entities), classifications_of(call, list(entities))
    terms, found = terms_by_entity(call.reader, ints(entities)), {}
    for entity, each in zip(entities, shown(call.reader, entities), strict=True):
        attributes = attributes_of(call, each)
        found[entity] = {
            "guid": guids[entity],
            "typeName": each.entity.type,
            "status": "ACTIVE",
            "displayText": attributes["name"],
            "attributes": {
                name: attributes[name] for name in (*_IN_HEADER, *extra) if name in attributes
            },
            "classificationNames": list(dict.fromkeys(c["typeName"] for c in held[entity])),
            "classifications": held[entity],
            "labels": each.facts.values.get(LABELS, []),
            "meaningNames": [term.name for term in terms[entity]],
        }
    return found


def references_to(call: Call, entities: Sequence[int]) -> dict[int, Json]:
    guids = guids_of(entities)
    return {
        entity: {
            "guid": guids[entity],
            "typeName": each.entity.type,
            "uniqueAttributes": {QUALIFIED_NAME: each.text(QUALIFIED_NAME) or each.entity.path},
            "displayText": each.text("name") or each.entity.name,
        }
        for entity, each in zip(entities, shown(call.reader, entities), strict=True)
    }


def _whole(
    call: Call,
    each: Shown,
    held: list[Json],
    guid: str,
    ties: dict[str, list[tuple[int, Relationship]]],
) -> Json:
    slots, attributes, related = call.types.slots(each.entity.type), attributes_of(call, each), {}
    references = references_to(call, list({other for pairs in ties.values() for other, _ in pairs}))
    for name, pairs in ties.items():
        status = {
            "relationshipStatus": "ACTIVE",
            "entityStatus": "ACTIVE",
            "relationshipType": slots[name].relationship,
        }
        listed = [
            references[other] | status | {"relationshipGuid": tie.guid} for other, tie in pairs
        ]
        related[name] = listed if slots[name].is_many else next(iter(listed), None)
        if (
            slots[name].tie in (Tie.INPUT, Tie.OUTPUT)
            or name in ("columns", "db", "table")
            or not slots[name].relationship
        ):
            attributes[name] = related[name]
    return {
        "guid": guid,
        "typeName": each.entity.type,
        "status": "ACTIVE" if visible(call, each.entity.id) else "DELETED",
        "attributes": attributes,
        "relationshipAttributes": related,
        **({"classifications": held} if held else {}),
        "labels": each.facts.values.get(LABELS, []),
        **(
            {"businessAttributes": business}
            if (business := _business_attributes(call, each))
            else {}
        ),
        "createdBy": each.creator,
        "createTime": each.created,
        "updateTime": each.changed,
    }


def _entities(call: Call, entities: list[int]) -> list[Json]:
    guids, held = guids_of(entities), classifications_of(call, entities)
    return [
        _whole(call, each, held[entity], guids[entity], tied_to(call, each))
        for entity, each in zip(entities, shown(call.reader, entities), strict=True)
    ]


def _deleted(call: Call, guid: str) -> Json:
    """As it last was."""
    entity, past = entity_with(guid), call.reader.with_vanished()
    last = Claim.objects.filter(entity=entity, type__isnull=False).order_by("-id").first()
    if not (last and entity < len(past.visible) and past.visible[entity]):
        raise no_such_guid(guid)
    info = replace(past.describe_one(entity), type=last.type.name, role=Role(last.type.role).word)
    facts = PropertySet(
        decode(last.properties.value) if last.properties and not past.restricted else {}
    )
    return _whole(call, Shown(info, facts, 0, 0, last.since.author), [], guid, {})


def _with_referred(call: Call, guids: list[str]) -> tuple[list[Json], dict[str, Json]]:
    """A table brings its columns."""
    reader, named = call.reader, [entity_with(guid) for guid in guids]
    current = follow_redirects(ints(named), reader.revision).tolist()
    living = [entity for entity in current if visible(call, entity)]
    parts = [
        c
        for e in living
        if reader.state.role[e] != Role.CONTAINER
        for c in reader.ordered_children(e).tolist()
    ]
    found = dict(zip(living + parts, _entities(call, living + parts), strict=True))
    listed = [
        found.get(entity) or _deleted(call, guid)
        for guid, entity in zip(guids, current, strict=True)
    ]
    return listed, {found[part]["guid"]: found[part] for part in parts}


def get_one(call: Call, guid: str = "", type_name: str = "") -> Json:
    (entity,), referred = _with_referred(call, [guid_in_route(call, guid, type_name)])
    return {"entity": entity, "referredEntities": referred}


def get_many(call: Call, type_name: str = "") -> Json:
    guids, places = call.request.GET.getlist("guid"), RowResolver()
    if type_name:
        names = [
            call.parameter(key) for key in call.request.GET if key.endswith(f":{QUALIFIED_NAME}")
        ]
        found = filter(None, (place_named(call, places, type_name, name) for name in names))
        guids = list(guids_of(place.id for place in found if visible(call, place.id)).values())
    entities, referred = _with_referred(call, guids)
    return ({"entities": entities} if entities else {}) | {"referredEntities": referred}


def header(call: Call, guid: str = "", type_name: str = "") -> Json:
    return headers_of(call, [entity := entity_in_route(call, guid, type_name)])[entity]
