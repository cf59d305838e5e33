"""Business terms and perspectives: the edges that join layers and carry no flow."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Rows, ints, mask_of
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.rows import EdgeRows
from catalog.snapshot.state import State
from catalog.vocabulary import EdgeKind, Role
from lineage.flows.graphs import graph_of, has_flows


@dataclass(frozen=True)
class Mappings(Rows):
    """MAPS_TO edges, each turned to run from the term to the data that it is mapped to."""

    term: Ints
    mapped: Ints
    edge: Ints  # its position in `state.rows.edges`


def _positions_of(state: State, kind: EdgeKind) -> Ints:
    """The positions of the live edges of one kind that carries no flow."""
    positions = state.non_flow_edges
    return ints(positions[state.rows.edges.kind[positions] == kind])


def _perspective_edges(state: State) -> EdgeRows:
    return state.rows.edges[_positions_of(state, EdgeKind.PERSPECTIVE)]


def all_mappings(snapshot: Snapshot) -> Mappings:
    """Every mapping, whoever may see it.

    Sources write MAPS_TO either way round. The term is the end that has the role of a term, or
    else the end that has no flows.
    """
    state = snapshot.state
    graph = graph_of(snapshot)
    positions = _positions_of(state, EdgeKind.MAPS_TO)
    edges = state.rows.edges[positions]

    def likeness_to_term(ends: Ints) -> Ints:
        return ints(2 * (state.role[ends] == Role.TERM) + ~has_flows(graph, ends))

    is_reversed = likeness_to_term(edges.end) > likeness_to_term(edges.start)
    return Mappings(
        term=np.where(is_reversed, edges.end, edges.start),
        mapped=np.where(is_reversed, edges.start, edges.end),
        edge=positions,
    )


def mappings_of(reader: CatalogReader) -> Mappings:
    """The mappings of which the user sees both ends."""
    mappings = all_mappings(reader.snapshot)
    return mappings[reader.visible[mappings.term] & reader.visible[mappings.mapped]]


def terms_of(reader: CatalogReader, entities: Ints) -> Ints:
    """The terms that are mapped to any of these entities."""
    mappings = mappings_of(reader)
    is_wanted = mask_of(entities, len(reader.visible))
    return np.unique(mappings.term[is_wanted[mappings.mapped]])


def meanings_of(reader: CatalogReader, terms: Ints) -> Ints:
    """The entities that any of these terms is mapped to."""
    mappings = mappings_of(reader)
    return np.unique(mappings.mapped[np.isin(mappings.term, terms)])


def all_members_of(snapshot: Snapshot, entity: int) -> Ints:
    """What a term is mapped to, or what a perspective's node gathers, whoever may see it."""
    mappings = all_mappings(snapshot)
    edges = _perspective_edges(snapshot.state)
    return np.union1d(mappings.mapped[mappings.term == entity], edges.start[edges.end == entity])


def members_of(reader: CatalogReader, entity: int) -> Ints:
    """The members of a term or of a perspective's node that the user sees."""
    if not reader.can_see(entity):
        return ints()
    members = all_members_of(reader.snapshot, entity)
    return ints(members[reader.visible[members]])


def terms_by_entity(reader: CatalogReader, entities: Ints) -> dict[int, list[EntityInfo]]:
    """The terms that are mapped to each of these entities."""
    mappings = mappings_of(reader)
    mappings = mappings[np.isin(mappings.mapped, entities)]
    terms: dict[int, list[EntityInfo]] = {entity: [] for entity in entities.tolist()}
    for entity, term in zip(mappings.mapped.tolist(), reader.describe(mappings.term), strict=True):
        if term not in terms[entity]:
            terms[entity].append(term)
    return terms


def perspectives_of(reader: CatalogReader, entities: Ints) -> dict[int, dict[str, EntityInfo]]:
    """For each entity, its group in each perspective: its own, or its nearest ancestor's."""
    tree = reader.state.tree
    edges = _perspective_edges(reader.state)
    edges = edges[reader.can_see_ends(edges)]
    edges = edges[np.isin(edges.start, tree.ancestors(entities))]
    groups: dict[int, dict[str, EntityInfo]] = {entity: {} for entity in entities.tolist()}
    if not len(edges):
        return groups

    known = reader.describe_by_id(edges.end)
    for positions, ancestors in tree.ancestry(entities):
        for entity, ancestor in zip(entities[positions].tolist(), ancestors.tolist(), strict=True):
            for group_id in edges.end[edges.start == ancestor].tolist():
                group = known[group_id]
                perspective = group.parts[0]
                groups[entity].setdefault(perspective, group)
    return groups
