"""What follows from all sources' claims together: what lives, and what it is."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, distinct_rows, ints, mask_of, match_rows, pick
from catalog.history.rows import ClaimRows
from catalog.snapshot.ledger import Ledger
from catalog.snapshot.tree import Tree
from catalog.vocabulary import Role, Strength


@dataclass(frozen=True)
class State:
    """Each array but the last is indexed by entity id."""

    ledger: Ledger
    tree: Tree
    alive: Mask
    type: Ints
    role: Ints
    provider: Ints
    unit: Ints  # a field's dataset, a port's script or routine, else the entity itself
    has_namesake: Mask
    counted: Mask  # of the ledger's edges


def derive(ledger: Ledger, tree: Tree, role_of_type: Ints, precedence: Ints) -> State:
    """`precedence` ranks each pair of source and strength; the highest claim wins."""
    claims, count = ledger.claims, len(tree)
    declared = mask_of(claims.entity[claims.strength == Strength.DECLARES], count)
    mentioned = mask_of(claims.entity[claims.strength == Strength.MENTIONS], count)
    alive = declared | (mentioned & ~ledger.once_declared)
    alive[0] = True
    winner = _winning_claims(claims, precedence, count)
    types = pick(claims.type, winner, 0)
    role = role_of_type[types].astype(np.int8)
    unit = np.arange(count, dtype=np.int32)
    for level in tree.levels():
        parent = tree.parent[level]
        alive[level] &= alive[parent]
        above = role[parent]
        role[level[above == Role.PROCESS]] = Role.PROCESS
        inside = (above == Role.PROCESS) | (
            (role[level] == Role.FIELD) & (role[unit[parent]] == Role.DATASET)
        )
        unit[level[inside]] = unit[parent[inside]]
    alive[0] = False
    return State(
        ledger=ledger,
        tree=tree,
        alive=alive,
        type=types,
        role=role,
        provider=pick(claims.provider, winner, 0),
        unit=unit,
        has_namesake=_with_namesakes(ledger, tree, alive),
        counted=_counted_edges(ledger, alive),
    )


def _winning_claims(claims: ClaimRows, precedence: Ints, count: int) -> Ints:
    rows = np.flatnonzero(claims.type)
    rank = precedence[claims.source[rows], claims.strength[rows]].astype(np.int64)
    best = np.full(count, NO_ROW, np.int64)
    np.maximum.at(best, claims.entity[rows], rank << 32 | rows)
    return best.astype(np.int32)


def _with_namesakes(ledger: Ledger, tree: Tree, alive: Mask) -> Mask:
    entities = ledger.entities
    siblings = tree.children.of(np.unique(entities.parent[entities.twin > 0]))
    siblings = siblings[alive[siblings]]
    _, group = distinct_rows(entities.parent[siblings], entities.name[siblings])
    return mask_of(siblings[np.bincount(group)[group] > 1], len(tree))


def _counted_edges(ledger: Ledger, alive: Mask) -> Mask:
    edges = ledger.edges
    counted: Mask = alive[edges.start] & alive[edges.end]
    denials = edges[ints(np.flatnonzero(edges.hidden))]
    denied = match_rows(
        [edges.start, edges.end, edges.kind], [denials.start, denials.end, denials.kind]
    )
    counted &= denied == NO_ROW
    return counted
