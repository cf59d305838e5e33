"""The routes that write and delete entities."""

from typing import Any

from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError
from headwater.integrations.atlas.calls import AtlasError, Call
from headwater.integrations.atlas.classifications import classify
from headwater.integrations.atlas.identifiers import (
    entity_with,
    guid_in_route,
    guids_of,
    no_such_guid,
)
from headwater.integrations.atlas.upsert import Upsert
from lineage.formats.atlas.documents import Entities, Entity, Json
from lineage.formats.resolver import EntityNode
from lineage.programs.row_resolver import RowResolver
from lineage.programs.writer import Writer


def write(call: Call, documents: list[Entity], update: str = "UPDATE") -> Json:
    with write_lock(wait=False):
        with call.writing("Wrote entities") as writer:
            (upsert := Upsert(call, writer)).write(documents)
        upsert.move()
        for item in dict.fromkeys(item for _, item in upsert.items):
            if item.document and item.place in upsert.created and item.document.classifications:
                classify(call, [item.place.id], item.document.classifications, mode="set")
    placed = [(guid, item.place.id) for guid, item in upsert.items if item.place]
    guids = guids_of(entity for _, entity in placed)
    kinds = {
        "CREATE": upsert.created,
        update: upsert.updated - upsert.created,
        "DELETE": upsert.deleted,
    }
    order = {item.place: position for position, (_, item) in enumerate(upsert.items)}
    mutated = {
        kind: sorted(places, key=lambda p: order.get(p, len(order)))
        for kind, places in kinds.items()
    }
    assignments = {
        given or f"-{n}": guids[entity]
        for n, (given, entity) in enumerate(placed, 10**9)
        if given != guids[entity]
    }
    return _mutation(writer, mutated) | {"guidAssignments": assignments}


def _mutation(writer: Writer, mutated: dict[str, list[EntityNode]]) -> Json:
    guids = guids_of(place.id for places in mutated.values() for place in places)

    def header(place: EntityNode, status: str) -> Json:
        said = {name: values[0] for name, values in writer.properties(place).items()}
        attributes = {"name": place.name} | {
            n: said[n] for n in ("name", "qualifiedName", "owner") if n in said
        }
        common = {"guid": guids[place.id], "typeName": place.type, "status": status}
        return common | {"displayText": attributes["name"], "attributes": attributes}

    listed = {
        k: [header(p, "DELETED" if k == "DELETE" else "ACTIVE") for p in ps]
        for k, ps in mutated.items()
        if ps
    }
    return {"mutatedEntities": listed} if listed else {}


def save(call: Call) -> Json:
    if not (documents := call.body(Entities).all()):
        raise HeadwaterError("The request holds no entity.")
    return write(call, documents)


def document_for(guid: str, **parts: Any) -> Entity:
    if not (place := RowResolver().living(entity_with(guid))):
        raise no_such_guid(guid)
    return Entity(guid=guid, type_name=place.type, **parts)


def update_attribute(call: Call, guid: str) -> Json:
    if not (name := call.parameter("name")):
        raise HeadwaterError("The parameter name is missing.")
    return write(call, [document_for(guid, attributes={name: call.body(object)})], "PARTIAL_UPDATE")


def update_by_name(call: Call, type_name: str) -> Json:
    if not (documents := call.body(Entities).all()):
        raise HeadwaterError("The request holds no entity.")
    documents[0].guid = guid_in_route(call, type_name=type_name)
    return write(call, documents, "PARTIAL_UPDATE")


def delete(call: Call, guid: str = "", type_name: str = "") -> Json:
    """Deleting nothing is no error."""
    try:
        guids = (
            [guid_in_route(call, guid, type_name)]
            if guid or type_name
            else call.request.GET.getlist("guid")
        )
    except AtlasError as error:
        if error.code != "404-00-009":
            raise
        guids = []
    with call.writing("Deleted entities") as writer:
        upsert = Upsert(call, writer)
        for place in filter(None, (writer.resolver.living(entity_with(each)) for each in guids)):
            if writer.may_see(place):
                upsert.remove(place)
        upsert.write_lineage()
    return _mutation(writer, {"DELETE": list(dict.fromkeys(upsert.deleted))})
