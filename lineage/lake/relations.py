"""Relations between datasets: edges that say which kind of relation they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.access.gate import View
from catalog.editing.edges import Link, add_edge
from catalog.entities.describe import EntityInfo
from catalog.errors import HeadwaterError
from catalog.history.people import Editor
from catalog.vocabulary import (
    DESCRIPTION,
    RELATION,
    RELATION_ATTRIBUTE,
    RELATION_KINDS,
    EdgeKind,
    Role,
)
from lineage.explorer.edges import describe_edges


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


def relations_of(view: View, entity: int) -> list[Relation]:
    edges = view.state.ledger.edges
    rows = np.flatnonzero(view.state.counted & ((edges.start == entity) | (edges.end == entity)))
    rows = rows[view.visible[edges.start[rows]] & view.visible[edges.end[rows]]]
    found = (
        Relation(
            edge.start,
            edge.end,
            "".join(edge.facts.named(RELATION)[:1]) or "Other",
            edge.facts.description,
            "".join(edge.facts.named(RELATION_ATTRIBUTE)[:1]),
        )
        for edge in describe_edges(view, rows)
        if edge.facts.named(RELATION) or edge.kind == EdgeKind.RELATION.name
    )
    return list(dict.fromkeys(found))


def add_relation(view: View, relation: Relation, editor: Editor) -> int | None:
    ends = relation.parent, relation.child
    if ends[0].id == ends[1].id or {end.role for end in ends} != {Role.DATASET.word}:
        raise HeadwaterError("A relation joins two different datasets.")
    said = {
        RELATION: relation.kind,
        DESCRIPTION: relation.description,
        RELATION_ATTRIBUTE: relation.attribute,
    }
    return add_edge(view, Link(ends[0].id, ends[1].id, relation.edge_kind), editor, more=said)
