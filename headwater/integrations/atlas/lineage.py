"""Lineage, with processes as nodes."""

from catalog.errors import HeadwaterError
from catalog.vocabulary import Role
from headwater.integrations.atlas.calls import AtlasError, Call
from headwater.integrations.atlas.entities import headers_of
from headwater.integrations.atlas.identifiers import entity_in_route, guids_of
from headwater.integrations.atlas.related_entities import Relationship
from lineage.flows.hops import Hop, hops_from, hops_through
from lineage.formats.atlas.documents import Json
from lineage.formats.atlas.type_system import INPUTS, OUTPUTS

_DIRECTIONS = {"INPUT": [True], "OUTPUT": [False], "BOTH": [True, False]}


def _steps(call: Call, start: int, depth: int, *, upstream: bool) -> set[tuple[int, int]]:
    reader, steps = call.reader, set[tuple[int, int]]()
    seen, frontier = {start}, [start]
    while frontier and depth:
        hops: list[Hop] = []
        for entity in frontier:
            if reader.state.role[entity] != Role.PROCESS:
                hops += hops_from(reader, entity, upstream=upstream)
            elif entity == start:
                ends = {
                    hop.start if upstream else hop.end for hop in hops_through(reader, start)
                } - {start}
                hops += [Hop(end, start, 0) if upstream else Hop(start, end, 0) for end in ends]
        steps.update(
            step
            for h in hops
            for step in ([(h.start, h.via), (h.via, h.end)] if h.via else [(h.start, h.end)])
        )
        frontier = list({hop.start if upstream else hop.end for hop in hops} - seen)
        seen, depth = seen.union(frontier), depth - 1
    return steps


def lineage(call: Call, guid: str = "", type_name: str = "") -> Json:
    entity, reader = entity_in_route(call, guid, type_name), call.reader
    direction, depth = call.parameter("direction", "BOTH").upper(), call.parameter("depth", "3")
    if direction not in _DIRECTIONS or not (
        depth.removeprefix("-").isdecimal() and len(depth) < 10
    ):
        raise HeadwaterError("The direction is INPUT, OUTPUT or BOTH, and the depth a number.")
    if not {"DataSet", "Process"} & set(
        call.types.ancestors(reader.snapshot.type_names[reader.state.type[entity]])
    ):
        raise AtlasError("404-00-017", "Only a DataSet or a Process has lineage.")
    steps = {
        step
        for up in _DIRECTIONS[direction]
        for step in _steps(call, entity, int(depth) or -1, upstream=up)
    }
    reached = {end for step in steps for end in step}
    shown = sorted(end for end in reached if reader.visible[end])
    guids = guids_of([entity, *shown])

    def relation(start: int, end: int) -> Json:
        is_input = reader.state.role[end] == Role.PROCESS
        tie = (
            Relationship.of(INPUTS, end, start)
            if is_input
            else Relationship.of(OUTPUTS, start, end)
        )
        return {"fromEntityId": guids[start], "toEntityId": guids[end], "relationshipId": tie.guid}

    return {
        "baseEntityGuid": guids[entity],
        "lineageDirection": direction,
        "lineageDepth": int(depth),
        "guidEntityMap": {guids[each]: header for each, header in headers_of(call, shown).items()},
        "relations": [
            relation(*step) for step in sorted(steps) if reader.visible[list(step)].all()
        ],
        "hidden": len(reached) - len(shown),
    }
