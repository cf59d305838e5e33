"""The foreign keys and other relations of a dataset or column, along which nothing flows."""

from dataclasses import dataclass

from catalog.arrays import Mask, rows_among
from catalog.lazy_list import LazyList
from catalog.read.edges import EdgeInfo
from catalog.read.reader import CatalogReader
from catalog.snapshot.rows import EdgeRows
from catalog.snapshot.state import State
from catalog.vocabulary import EdgeKind, Role


@dataclass(frozen=True)
class Relations:
    rows: LazyList[EdgeInfo]  # those that start at the entity come first
    hidden: int


def relations_of(reader: CatalogReader, entity: int) -> Relations:
    state = reader.state
    positions = state.non_flow_edges
    if state.role[entity] not in (Role.DATASET, Role.FIELD) or not reader.can_see(entity):
        positions = positions[:0]
    positions = positions[state.rows.edges.kind[positions] == EdgeKind.RELATION]
    edges = state.rows.edges[positions]
    starts_here = state.tree.holds(entity, edges.start)
    touches = starts_here | state.tree.holds(entity, edges.end)
    touches[touches] = ~_is_told_by_columns(state, edges[touches])
    is_shown = touches & reader.can_see_ends(edges)
    shown = positions[is_shown][(~starts_here[is_shown]).argsort(kind="stable")]
    return Relations(
        rows=LazyList(len(shown), lambda page: reader.describe_edges(shown[page])),
        hidden=int(touches.sum()) - len(shown),
    )


def _is_told_by_columns(state: State, edges: EdgeRows) -> Mask:
    """For each relation, whether it joins two tables that another joins by their columns."""
    of_columns = edges[state.role[edges.start] == Role.FIELD]
    tables = [state.rolls_up_to[of_columns.start], state.rolls_up_to[of_columns.end]]
    return rows_among([edges.start, edges.end], tables)
