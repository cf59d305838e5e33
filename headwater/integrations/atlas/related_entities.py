"""An entity's relationships, worked out from the tree, the edges and its properties."""

import json
import re
import uuid
import zlib
from contextlib import suppress
from dataclasses import dataclass

from catalog.vocabulary import Role
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.identifiers import place_named, visible
from lineage.flows.hops import hops_from, hops_through
from lineage.formats.atlas.type_system import Slot, Tie
from lineage.programs.row_resolver import RowResolver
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
            names, types = call.reader.snapshot.type_names, call.reader.state.type
            others = [
                other for other in others if slot.type in call.types.ancestors(names[types[other]])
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
    reader, entity = call.reader, each.entity.id
    if slot.tie == Tie.OTHER or name == "partitionKeys":
        return _named_in(call, each, name)
    if slot.tie == Tie.PARENT:
        return [int(reader.state.tree.parent[entity])]
    if slot.tie == Tie.CHILD:
        keys = _named_in(call, each, "partitionKeys")
        return [child for child in reader.ordered_children(entity).tolist() if child not in keys]
    if slot.tie in (Tie.INPUT, Tie.OUTPUT):
        ends = (
            hop.start if slot.tie == Tie.INPUT else hop.end for hop in hops_through(reader, entity)
        )
        return [end for end in ends if end != entity]
    upstream = slot.tie in (Tie.WRITER, Tie.UPSTREAM)
    hops = [
        (hop.via, hop.start if upstream else hop.end)
        for hop in hops_from(reader, entity, upstream=upstream)
    ]
    if slot.tie in (Tie.UPSTREAM, Tie.DOWNSTREAM):
        return [other for via, other in hops if not via]
    return [via or other for via, other in hops if reader.state.role[via or other] == Role.PROCESS]


def _named_in(call: Call, each: Shown, name: str) -> list[int]:
    with suppress(ValueError, TypeError):
        places = RowResolver()
        found = (place_named(call, places, "", str(other)) for other in json.loads(each.text(name)))
        return [place.id for place in found if place]
    return []
