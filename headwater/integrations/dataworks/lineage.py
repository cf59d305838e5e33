"""Lineage relationships: an edge each, via its task."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta

from django.utils import timezone

from catalog.arrays import NO_ROW, ints
from catalog.errors import HeadwaterError, NotFoundError, quoted
from headwater.integrations.dataworks.calls import Call, Json, RefusalError
from headwater.integrations.dataworks.identifiers import entity_to_read, id_of, place_to_write
from lineage.flows.hops import Hop, hops_from
from lineage.formats.dataworks import ids
from lineage.formats.dataworks.entities import End, Task, check_end, place_task, place_undeclared
from lineage.formats.documents import checked
from lineage.formats.moments import milliseconds
from lineage.formats.resolver import EntityNode
from lineage.programs.shown import Shown, shown
from lineage.programs.writer import Writer

_ID = re.compile(r"headwater:([0-9]{1,9}):([0-9]{1,9}):([0-9]{1,9})")


def _id(start: int, end: int, via: int) -> str:
    return f"headwater:{start}:{end}:{via}"


def _missing(id_: str) -> NotFoundError:
    return NotFoundError(f"The lineage relationship {quoted(id_)} is not found: it does not exist.")


def _ends_in(id_: str) -> tuple[int, int, int]:
    if not (found := _ID.fullmatch(id_)):
        raise _missing(id_)
    return int(found[1]), int(found[2]), int(found[3])


def _place_of(call: Call, writer: Writer, end: End) -> EntityNode:
    check_end(end)
    if not end.id.startswith(ids.UNDECLARED):
        return place_to_write(call, writer, end.id)
    place, properties = place_undeclared(writer.resolver, end)
    writer.update(place, properties)
    return place


def create_lineage_relationship(call: Call) -> Json:
    for name in ("SrcEntity", "DstEntity", "Task"):
        call.required(name)
    ends = [checked(End, call.json(name, dict)) for name in ("SrcEntity", "DstEntity")]
    with call.writing("Linked two entities") as writer:
        start, end = (_place_of(call, writer, given) for given in ends)
        task, properties = place_task(writer.resolver, checked(Task, call.json("Task", dict)))
        writer.link((start, end, task), properties)
        writer.batch.declare(task)
    return {"Id": _id(start.id, end.id, task.id)}


def delete_lineage_relationship(call: Call) -> Json:
    id_ = call.required("Id")
    with call.writing("Unlinked two entities") as writer:
        start, end, via = map(writer.resolver.living, _ends_in(id_))
        if not (start and end and writer.may_see(start) and writer.may_see(end)):
            raise _missing(id_)
        if (start, end, via) not in writer.flows(start):
            _relationship(call, id_)
            raise HeadwaterError(
                "Another source claims this relationship. Hide it in the explorer."
            )
        writer.link((start, end, via), retracted=True)
    return {}


def _end(each: Shown) -> Json:
    is_undeclared = each.entity.type.startswith(ids.UNDECLARED)
    attributes = {name: each.text(name) for name in each.facts.values if is_undeclared}
    return {
        "Id": id_of(each.entity),
        "Name": attributes.pop("name", each.entity.name),
        "Attributes": attributes,
    }


def _relationships(call: Call, hops: list[Hop]) -> list[Json]:
    reader = call.reader
    hops = [hop for hop in hops if reader.visible[hop.start] and reader.visible[hop.end]]
    hops = list({(hop.start, hop.end, hop.via): hop for hop in hops}.values())
    entities = list(
        {
            entity
            for hop in hops
            for entity in (hop.start, hop.end, hop.via)
            if reader.visible[entity]
        }
    )
    known = dict(zip(entities, shown(reader, entities), strict=True))
    rows = [hop.edge for hop in hops if hop.edge != NO_ROW]
    edges, found = dict(zip(rows, reader.describe_edges(ints(rows)), strict=True)), []
    for hop in hops:
        edge, process = edges.get(hop.edge), known[hop.via].entity if hop.via in known else None
        task = {
            "Attributes": {
                name: ", ".join(values) for name, values in edge.properties.values.items()
            }
            if edge
            else {}
        }
        kind = process and (
            process.parts[-2] if process.parts[:2] == (ids.PROVIDER, "Tasks") else process.type
        )
        found.append(
            {
                "Id": _id(hop.start, hop.end, hop.via),
                "CreateTime": milliseconds(edge.since_time) if edge else known[hop.end].created,
                "SrcEntity": _end(known[hop.start]),
                "DstEntity": _end(known[hop.end]),
                "Task": task | ({"Id": process.name, "Type": kind} if process else {}),
            }
        )
    return found


def _relationship(call: Call, id_: str) -> Json:
    start, end, via = _ends_in(id_)
    hops = hops_from(call.reader, start, upstream=False) if start < len(call.reader.visible) else []
    if found := _relationships(call, [hop for hop in hops if (hop.end, hop.via) == (end, via)]):
        return found[0]
    raise _missing(id_)


def get_lineage_relationship(call: Call) -> Json:
    return {"LineageRelationship": _relationship(call, call.required("Id"))}


def _chosen(call: Call) -> list[Json]:
    source, destination = (call.given.get(f"{side}EntityId") for side in ("Src", "Dst"))
    if not (source or destination):
        raise RefusalError(400, "MissingSrcEntityId", "SrcEntityId or DstEntityId is mandatory.")
    hops = hops_from(
        call.reader, entity_to_read(call, source or destination or ""), upstream=not source
    )
    if source and destination:
        end = entity_to_read(call, destination)
        hops = [hop for hop in hops if hop.end == end]
    found = _relationships(call, hops)
    for side in ("SrcEntity", "DstEntity"):
        part = call.given.get(f"{side}Name", "").casefold()
        found = [each for each in found if part in each[side]["Name"].casefold()]
    if call.given.get("RecentDays"):
        first = timezone.localdate() - timedelta(days=call.number("RecentDays", 1, 30) - 1)
        found = [
            each
            for each in found
            if each["CreateTime"] >= milliseconds(datetime.combine(first, time()))
        ]
    far = "DstEntity" if source else "SrcEntity"
    return call.ordered(found, {"Name": lambda each: each[far]["Name"], "CreateTime": None})


def list_lineages(call: Call) -> Json:
    by_pair = defaultdict(list)
    for each in _chosen(call):
        by_pair[each["SrcEntity"]["Id"], each["DstEntity"]["Id"]].append(each)
    attached = call.flag("NeedAttachRelationship")
    pairs = [
        {side: own[0][side] for side in ("SrcEntity", "DstEntity")}
        | ({"Relationships": own} if attached else {})
        for own in by_pair.values()
    ]
    return call.page("Lineages", pairs)


def list_lineage_relationships(call: Call) -> Json:
    call.required("SrcEntityId")
    call.required("DstEntityId")
    return call.page("LineageRelationships", _chosen(call))


ACTIONS = (
    create_lineage_relationship,
    delete_lineage_relationship,
    get_lineage_relationship,
    list_lineages,
    list_lineage_relationships,
)
