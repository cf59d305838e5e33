"""An entity's relationships, worked out from the tree, the edges and its properties."""

import json
import re
import uuid
import zlib
from contextlib import suppress
from dataclasses import dataclass

from catalog.entities.browsing import ordered_children
from catalog.vocabulary import Role
from headwater.api.atlas.calls import Call
from headwater.api.atlas.finding import place_named, visible
from lineage.formats.atlas.type_system import Slot, Tie
from lineage.programs.live_places import LivePlaces
from lineage.programs.neighbours import hops_from, hops_through
from lineage.programs.shown import Shown

_MARK = 0x48574C4E


@dataclass(frozen=True)
class Relationship:
    """Nothing stores it: its guid holds its type's checksum and its two ends."""

    checksum: int
    one: int
    two: int

    @classmethod
    def of(cls, type_name: str, one: int, two: int) -> "Relationship":
        return cls(zlib.crc32(type_name.encode()), one, two)

    @classmethod
    def from_guid(cls, guid: str) -> "Relationship | None":
        found = re.fullmatch(f"{_MARK:08x}" + "([0-9a-f]{8})" * 3, guid.replace("-", ""))
        return cls(*(int(part, 16) for part in found.groups())) if found else None

    @property
    def guid(self) -> str:
        return str(uuid.UUID(f"{_MARK:08x}{self.checksum:08x}{self.one:08x}{self.two:08x}"))


def tied_to(call: Call, each: Shown) -> dict[str, list[tuple[int, Relationship]]]:
    """For each attribute that holds entities, those that the caller may see."""
    entity, found = each.entity.id, {}
    for name, slot in call.types.slots(each.entity.type).items():
        others = [
            other for other in dict.fromkeys(_held(call, each, name, slot)) if visible(call, other)
        ]
        if slot.tie in (Tie.PARENT, Tie.CHILD, Tie.UPSTREAM, Tie.DOWNSTREAM):
            names, types = call.view.snapshot.type_names, call.view.state.type
            others = [
                other for other in others if slot.type in call.types.with_above(names[types[other]])
            ]
        first = call.types.by_name[slot.relationship].end_def1 if slot.relationship else None
        ends = [
            (entity, other) if not first or first.name == name else (other, entity)
            for other in others
        ]
        found[name] = [
            (other, Relationship.of(slot.relationship, *pair))
            for other, pair in zip(others, ends, strict=True)
        ]
    return found


def _held(call: Call, each: Shown, name: str, slot: Slot) -> list[int]:
    view, entity = call.view, each.entity.id
    if slot.tie == Tie.OTHER or name == "partitionKeys":
        return _named_in(call, each, name)
    if slot.tie == Tie.PARENT:
        return [int(view.state.tree.parent[entity])]
    if slot.tie == Tie.CHILD:
        keys = _named_in(call, each, "partitionKeys")
        return [child for child in ordered_children(view, entity).tolist() if child not in keys]
    if slot.tie in (Tie.INPUT, Tie.OUTPUT):
        ends = (
            hop.start if slot.tie == Tie.INPUT else hop.end for hop in hops_through(view, entity)
        )
        return [end for end in ends if end != entity]
    upstream = slot.tie in (Tie.WRITER, Tie.UPSTREAM)
    hops = [
        (hop.via, hop.start if upstream else hop.end)
        for hop in hops_from(view, entity, upstream=upstream)
    ]
    if slot.tie in (Tie.UPSTREAM, Tie.DOWNSTREAM):
        return [other for via, other in hops if not via]
    return [via or other for via, other in hops if view.state.role[via or other] == Role.PROCESS]


def _named_in(call: Call, each: Shown, name: str) -> list[int]:
    with suppress(ValueError, TypeError):
        places = LivePlaces()
        found = (place_named(call, places, "", str(other)) for other in json.loads(each.text(name)))
        return [place.id for place in found if place]
    return []
