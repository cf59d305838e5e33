"""The actions on lineage relationships. Each is one edge, which goes via its task."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta

from django.utils import timezone

from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError
from catalog.read.edges import EdgeInfo
from headwater.integrations.dataworks.calls import Call, Json
from headwater.integrations.dataworks.errors import DataWorksError, not_found
from headwater.integrations.dataworks.identifiers import entity_to_read, id_of, node_to_write
from headwater.integrations.dataworks.lists import page_by_number, sort_by
from lineage.external_apis.entity_list import EntityList
from lineage.external_apis.writer import DirectEdge, Writer
from lineage.flows.hops import Hop, describe_hops, hops_from
from lineage.formats.dataworks import ids
from lineage.formats.dataworks.entities import (
    End,
    Task,
    add_task_node,
    add_undeclared_node,
    check_end,
)
from lineage.formats.documents import checked
from lineage.formats.epoch_times import milliseconds
from lineage.formats.resolver import EntityNode

_ID = re.compile(r"headwater:([0-9]{1,9}):([0-9]{1,9}):([0-9]{1,9})")
_MOST_RECENT_DAYS = 30


def create_lineage_relationship(call: Call) -> Json:
    for name in ("SrcEntity", "DstEntity", "Task"):
        call.required(name)
    source = checked(End, call.json("SrcEntity", dict))
    destination = checked(End, call.json("DstEntity", dict))
    with call.writer("Linked two entities") as writer:
        start = _node_of(call, writer, source)
        end = _node_of(call, writer, destination)
        task, properties = add_task_node(writer.resolver, checked(Task, call.json("Task", dict)))
        writer.link(DirectEdge(start, end, task), properties)
        writer.batch.declare(task)
    return {"Id": _id_of_hop(Hop(start.id, end.id, task.id))}


def delete_lineage_relationship(call: Call) -> Json:
    id_ = call.required("Id")
    with call.writer("Unlinked two entities") as writer:
        hop = _hop_in(id_)
        start = writer.visible_node(hop.start)
        end = writer.visible_node(hop.end)
        if not (start and end):
            raise not_found("lineage relationship", id_)
        flow = DirectEdge(start, end, writer.resolver.living(hop.via))
        if flow not in writer.flows(start):
            _find(call, id_)  # raises if no source claims it
            raise HeadwaterError(
                "Another source claims this relationship. Hide it in the explorer."
            )
        writer.unlink(flow)
    return {}


def get_lineage_relationship(call: Call) -> Json:
    return {"LineageRelationship": _find(call, call.required("Id"))}


def list_lineages(call: Call) -> Json:
    """List the pairs of entities that one or more relationships join."""
    by_pair = defaultdict(list)
    for relationship in _asked_relationships(call):
        pair = (relationship["SrcEntity"]["Id"], relationship["DstEntity"]["Id"])
        by_pair[pair].append(relationship)
    lineages = []
    for relationships in by_pair.values():
        first = relationships[0]
        lineage = {"SrcEntity": first["SrcEntity"], "DstEntity": first["DstEntity"]}
        if call.flag("NeedAttachRelationship"):
            lineage["Relationships"] = relationships
        lineages.append(lineage)
    return page_by_number(call, "Lineages", lineages)


def list_lineage_relationships(call: Call) -> Json:
    call.required("SrcEntityId")
    call.required("DstEntityId")
    return page_by_number(call, "LineageRelationships", _asked_relationships(call))


def _id_of_hop(hop: Hop) -> str:
    return f"headwater:{hop.start}:{hop.end}:{hop.via}"


def _hop_in(id_: str) -> Hop:
    found = _ID.fullmatch(id_)
    if not found:
        raise not_found("lineage relationship", id_)
    return Hop(start=int(found[1]), end=int(found[2]), via=int(found[3]))


def _node_of(call: Call, writer: Writer, end: End) -> EntityNode:
    """The node at one end of a new relationship. An undeclared one is made by being named."""
    check_end(end)
    if not end.id.startswith(ids.UNDECLARED):
        return node_to_write(call, writer, end.id)
    node, properties = add_undeclared_node(writer.resolver, end)
    writer.update(node, properties)
    return node


def _find(call: Call, id_: str) -> Json:
    wanted = _hop_in(id_)
    if call.reader.can_see(wanted.start):
        hops = hops_from(call.reader, wanted.start, upstream=False)
        hops = [hop for hop in hops if hop.end == wanted.end and hop.via == wanted.via]
        if found := _describe(call, hops):
            return found[0]
    raise not_found("lineage relationship", id_)


def _asked_relationships(call: Call) -> list[Json]:
    """The relationships that a List action's parameters ask for, in their order."""
    found = _describe(call, _asked_hops(call))
    for side in ("SrcEntity", "DstEntity"):
        part = call.optional(f"{side}Name").casefold()
        found = [each for each in found if part in each[side]["Name"].casefold()]
    if call.optional("RecentDays"):
        days = call.number("RecentDays", 1, most=_MOST_RECENT_DAYS)
        first_day = timezone.localdate() - timedelta(days=days - 1)
        earliest = milliseconds(datetime.combine(first_day, time()))
        found = [each for each in found if each["CreateTime"] >= earliest]
    far_side = "DstEntity" if call.optional("SrcEntityId") else "SrcEntity"
    keys = {"Name": lambda each: each[far_side]["Name"]}
    return sort_by(call, found, ("Name", "CreateTime"), keys)


def _asked_hops(call: Call) -> list[Hop]:
    source = call.optional("SrcEntityId")
    destination = call.optional("DstEntityId")
    if not (source or destination):
        raise DataWorksError(400, "MissingSrcEntityId", "SrcEntityId or DstEntityId is mandatory.")
    if not source:
        return hops_from(call.reader, entity_to_read(call, destination), upstream=True)
    hops = hops_from(call.reader, entity_to_read(call, source), upstream=False)
    if destination:
        end = entity_to_read(call, destination)
        hops = [hop for hop in hops if hop.end == end]
    return hops


def _describe(call: Call, hops: list[Hop]) -> list[Json]:
    """Describe the hops whose ends the user sees. One that several sources claim comes once."""
    can_see = call.reader.can_see
    by_id = {_id_of_hop(hop): hop for hop in hops if can_see(hop.start) and can_see(hop.end)}
    involved = {entity for hop in by_id.values() for entity in (hop.start, hop.end, hop.via)}
    listed = EntityList(call.reader, list(filter(can_see, involved)))
    entities = {entity.id: entity for entity in listed}
    edges = describe_hops(call.reader, list(by_id.values()))
    found = []
    for id_, hop in by_id.items():
        edge = edges.get(hop)
        end = entities[hop.end]
        created = milliseconds(edge.since_time) if edge else listed.timestamps(end).created
        found.append(
            {
                "Id": id_,
                "CreateTime": created,
                "SrcEntity": _describe_end(listed, entities[hop.start]),
                "DstEntity": _describe_end(listed, end),
                "Task": _describe_task(entities.get(hop.via), edge),
            }
        )
    return found


def _describe_end(listed: EntityList, entity: EntityInfo) -> Json:
    attributes = {}
    if entity.type.startswith(ids.UNDECLARED):
        attributes = {name: listed.text(entity, name) for name in listed.properties(entity).values}
    name = attributes.pop("name", entity.name)
    return {"Id": id_of(entity), "Name": name, "Attributes": attributes}


def _describe_task(process: EntityInfo | None, edge: EdgeInfo | None) -> Json:
    properties = edge.properties.values if edge else {}
    task: Json = {"Attributes": {name: ", ".join(values) for name, values in properties.items()}}
    if process:
        # A task that this API made lies in a folder that is named for its type.
        is_own_task = process.parts[:2] == (ids.PROVIDER, "Tasks")
        task["Id"] = process.name
        task["Type"] = process.parts[-2] if is_own_task else process.type
    return task
