"""Describes scripts in a way that does not depend on where their lines are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from catalog.arrays import Ints
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows
from catalog.write.parts.names import order_of, without_numbers


class Side(IntEnum):
    """On which side of a part the far end of an edge lies."""

    INPUT = 0
    OUTPUT = 1


@dataclass(frozen=True)
class Link:
    side: Side
    kind: int
    properties: int  # a text's id
    far: "Part | int"  # another part of the script, or any other entity


@dataclass(eq=False)
class Part:
    """A script, or a statement or port in it."""

    id: int
    name: str
    type: int
    parent: "Part | None" = None
    children: list["Part"] = field(default_factory=list)  # in the order of the text
    links: list[Link] = field(default_factory=list)

    @cached_property
    def label(self) -> tuple[str, int]:
        """What stays of its name and type when it moves."""
        return without_numbers(self.name), self.type

    @cached_property
    def script(self) -> "Part":
        return self.parent.script if self.parent else self

    def descendants(self) -> Iterator["Part"]:
        """Itself and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.descendants()


Outline = dict[int, Part]  # by entity


def outline_of(
    scripts: Ints,
    members: EntityRows,
    stand_ins: Mapping[int, int],
    names: Mapping[int, str],
    claims: ClaimRows,
    edges: EdgeRows,
) -> Outline:
    """The parts of these scripts to which the claims give a type.

    `members` are the scripts and all that was ever below them, in the order of their ids.
    `stand_ins` replace the far ends whose own lines may move, in other scripts.
    """
    claims = claims[np.isin(claims.entity, members.id) & (claims.type != 0)]
    claims = claims[np.argsort(claims.source)]
    types = dict(zip(claims.entity.tolist(), claims.type.tolist(), strict=True))
    tops = set(scripts.tolist())
    outline: Outline = {}
    for entity, parent, name in np.stack([members.id, members.parent, members.name], 1).tolist():
        above = outline.get(parent)
        if entity in types and (above or entity in tops):
            outline[entity] = Part(entity, names[name], types[entity], above)
            if above:
                above.children.append(outline[entity])
    for part in outline.values():
        part.children.sort(key=lambda child: order_of(child.name))
    _add_links(outline, edges, stand_ins)
    return outline


def _add_links(outline: Outline, edges: EdgeRows, stand_ins: Mapping[int, int]) -> None:
    rows = np.stack([edges.start, edges.end, edges.via, edges.kind, edges.properties], 1)
    for start, end, via, kind, properties in rows.tolist():
        sides = [
            (end, Side.INPUT, start),
            (start, Side.OUTPUT, end),
            (via, Side.INPUT, start),
            (via, Side.OUTPUT, end),
        ]
        for near, side, far in sides:
            if part := outline.get(near):
                other = outline.get(far)
                if other and other.script is part.script:
                    part.links.append(Link(side, kind, properties, other))
                else:
                    part.links.append(Link(side, kind, properties, stand_ins.get(far, far)))
