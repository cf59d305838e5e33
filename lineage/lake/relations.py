"""Relations between datasets: edges that say which kind of relation they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.vocabulary import (
    DESCRIPTION,
    RELATION,
    RELATION_ATTRIBUTE,
    RELATION_KINDS,
    EdgeKind,
    Role,
)
from catalog.write.edges import EdgeRef, add_edge
from catalog.write.editor import Editor


@dataclass(frozen=True)
class Relation:
    parent: EntityInfo
    child: EntityInfo
    kind: str
    description: str = ""
    attribute: str = ""  # such as the foreign key

    @property
    def edge_kind(self) -> EdgeKind:
        return RELATION_KINDS.get(self.kind, EdgeKind.RELATION)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"parent": self.parent.as_json(), "child": self.child.as_json()}


def relations_of(reader: CatalogReader, entity: int) -> list[Relation]:
    edges = reader.state.rows.edges
    rows = np.flatnonzero(
        reader.state.edge_is_live & ((edges.start == entity) | (edges.end == entity))
    )
    rows = rows[reader.visible[edges.start[rows]] & reader.visible[edges.end[rows]]]
    found = (
        Relation(
            edge.start,
            edge.end,
            "".join(edge.properties.named(RELATION)[:1]) or "Other",
            edge.properties.description,
            "".join(edge.properties.named(RELATION_ATTRIBUTE)[:1]),
        )
        for edge in reader.describe_edges(rows)
        if edge.properties.named(RELATION) or edge.kind == EdgeKind.RELATION.name
    )
    return list(dict.fromkeys(found))


def add_relation(reader: CatalogReader, relation: Relation, editor: Editor) -> int | None:
    ends = relation.parent, relation.child
    if ends[0].id == ends[1].id or {end.role for end in ends} != {Role.DATASET.word}:
        raise HeadwaterError("A relation joins two different datasets.")
    said = {
        RELATION: relation.kind,
        DESCRIPTION: relation.description,
        RELATION_ATTRIBUTE: relation.attribute,
    }
    return add_edge(reader, EdgeRef(ends[0].id, ends[1].id, relation.edge_kind), editor, more=said)
