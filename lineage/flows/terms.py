"""Business terms and perspectives: the edges that tie layers together and carry no flow."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Rows, ints, mask_of
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.rows import EdgeRows
from catalog.snapshot.state import State
from catalog.vocabulary import EdgeKind, Role
from lineage.flows.graphs import graph_of


@dataclass(frozen=True)
class Mappings(Rows):
    term: Ints
    mapped: Ints
    edge: Ints


def _ties(state: State, kind: EdgeKind) -> tuple[Ints, EdgeRows]:
    rows = state.non_flow_edges[state.rows.edges.kind[state.non_flow_edges] == kind]
    return rows, state.rows.edges[rows]


def all_mappings(snapshot: Snapshot) -> Mappings:
    """Sources write MAPS_TO either way round. The term is the end that is one, or has no flows."""
    rows, edges = _ties(snapshot.state, EdgeKind.MAPS_TO)
    graph, role = graph_of(snapshot), snapshot.state.role

    def likeness_to_term(ends: Ints) -> Ints:
        flows = sum(
            s.offsets[ends + 1] - s.offsets[ends] for s in (graph.downstream, graph.upstream)
        )
        return ints(2 * (role[ends] == Role.TERM) + (flows == 0))

    turned = likeness_to_term(edges.end) > likeness_to_term(edges.start)
    return Mappings(
        np.where(turned, edges.end, edges.start), np.where(turned, edges.start, edges.end), rows
    )


def mappings_of(reader: CatalogReader) -> Mappings:
    found = all_mappings(reader.snapshot)
    return found[reader.visible[found.term] & reader.visible[found.mapped]]


def terms_of(reader: CatalogReader, entities: Ints) -> Ints:
    mappings = mappings_of(reader)
    return np.unique(mappings.term[mask_of(entities, len(reader.visible))[mappings.mapped]])


def meanings_of(reader: CatalogReader, terms: Ints) -> Ints:
    mappings = mappings_of(reader)
    return np.unique(mappings.mapped[np.isin(mappings.term, terms)])


def members_of(reader: CatalogReader, entity: int) -> Ints:
    """What a term is mapped to, or what a perspective's node gathers."""
    _, edges = _ties(reader.state, EdgeKind.PERSPECTIVE)
    gathered = edges.start[
        (edges.end == entity) & reader.visible[edges.start] & reader.visible[entity]
    ]
    return np.union1d(meanings_of(reader, ints([entity])), gathered)


def terms_by_entity(reader: CatalogReader, entities: Ints) -> dict[int, list[EntityInfo]]:
    mappings = mappings_of(reader)
    mappings = mappings[np.isin(mappings.mapped, entities)]
    found: dict[int, list[EntityInfo]] = {entity: [] for entity in entities.tolist()}
    for entity, term in zip(mappings.mapped.tolist(), reader.describe(mappings.term), strict=True):
        if term not in found[entity]:
            found[entity].append(term)
    return found


def perspectives_of(reader: CatalogReader, entities: Ints) -> dict[int, dict[str, EntityInfo]]:
    """Each entity's other parent in each perspective, from itself or its nearest ancestor."""
    _, edges = _ties(reader.state, EdgeKind.PERSPECTIVE)
    edges = edges[reader.visible[edges.start] & reader.visible[edges.end]]
    edges = edges[np.isin(edges.start, reader.state.tree.ancestors(entities))]
    parents = reader.describe_by_id(edges.end)
    found: dict[int, dict[str, EntityInfo]] = {entity: {} for entity in entities.tolist()}
    for places, above in reader.state.tree.ancestry(entities) if len(edges) else ():
        for entity, holder in zip(entities[places].tolist(), above.tolist(), strict=True):
            for parent in map(parents.__getitem__, edges.end[edges.start == holder].tolist()):
                found[entity].setdefault(parent.parts[0], parent)
    return found
