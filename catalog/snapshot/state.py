"""What follows from all sources' claims together: what lives, and what it is."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import (
    NO_ROW,
    Groups,
    Ints,
    Mask,
    distinct_rows,
    ints,
    mask_of,
    match_rows,
    pick,
)
from catalog.snapshot.delta import ValidRows
from catalog.snapshot.rows import ClaimRows
from catalog.snapshot.tree import Tree
from catalog.vocabulary import EdgeKind, Role, Strength


@dataclass(frozen=True)
class State:
    """An array is indexed by entity id unless it says otherwise."""

    rows: ValidRows
    tree: Tree
    alive: Mask
    type: Ints
    role: Ints
    provider: Ints
    rolls_up_to: Ints  # a field's dataset, a port's script or routine, else the entity itself
    has_namesake: Mask
    claims_by_entity: Groups
    edge_is_live: Mask  # of the ledger's edges
    non_flow_edges: Ints  # the rows of those that count and are no flow
    roles_by_provider: Ints  # as `count_roles` gives them


def derive(ledger: ValidRows, tree: Tree, role_of_type: Ints, precedence: Ints) -> State:
    """`precedence` ranks each pair of source and strength; the highest claim wins."""
    claims, count = ledger.claims, len(tree)
    declared = mask_of(claims.entity[claims.strength == Strength.DECLARES], count)
    mentioned = mask_of(claims.entity[claims.strength == Strength.MENTIONS], count)
    alive = declared | (mentioned & ~ledger.undeclared)
    alive[0] = True
    winner = winning_claims(claims, np.flatnonzero(claims.type), precedence, count)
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
    counted = _counted_edges(ledger, alive)
    return State(
        rows=ledger,
        tree=tree,
        alive=alive,
        type=types,
        role=role,
        provider=pick(claims.provider, winner, 0),
        rolls_up_to=unit,
        claims_by_entity=Groups.by(claims.entity, count),
        has_namesake=_with_namesakes(ledger, tree, alive),
        edge_is_live=counted,
        non_flow_edges=np.flatnonzero(counted & (ledger.edges.kind > EdgeKind.FILTER)),
        roles_by_provider=count_roles(tree, role, unit, alive),
    )


def winning_claims(claims: ClaimRows, rows: Ints, precedence: Ints, count: int) -> Ints:
    """For each entity the highest of its claims among `rows`, or NO_ROW."""
    rank = precedence[claims.source[rows], claims.strength[rows]].astype(np.int64)
    best = np.full(count, NO_ROW, np.int64)
    np.maximum.at(best, claims.entity[rows], rank << 32 | rows)
    return best.astype(np.int32)


def _with_namesakes(ledger: ValidRows, tree: Tree, alive: Mask) -> Mask:
    entities = ledger.entities
    siblings = tree.children.of(np.unique(entities.parent[entities.twin > 0]))
    siblings = siblings[alive[siblings]]
    _, group = distinct_rows(entities.parent[siblings], entities.name[siblings])
    return mask_of(siblings[np.bincount(group)[group] > 1], len(tree))


def _counted_edges(ledger: ValidRows, alive: Mask) -> Mask:
    edges = ledger.edges
    counted: Mask = alive[edges.start] & alive[edges.end]
    denials = edges[ints(np.flatnonzero(edges.hidden))]
    denied = match_rows(
        [edges.start, edges.end, edges.kind], [denials.start, denials.end, denials.kind]
    )
    counted &= denied == NO_ROW
    return counted


def count_roles(tree: Tree, role: Ints, unit: Ints, counting: Mask) -> Ints:
    """For each provider in turn, how many of each role lie below it. A script counts once."""
    whole = counting & ((role != Role.PROCESS) | (unit == np.arange(len(unit), dtype=np.int32)))
    in_tree_order = np.where(whole, role, len(Role))[tree.preorder]
    providers = tree.children.of(ints([0]))
    spans = zip(tree.position[providers].tolist(), tree.size[providers].tolist(), strict=True)
    counts = [
        np.bincount(in_tree_order[at + 1 : at + size], minlength=len(Role))[: len(Role)]
        for at, size in spans
    ]
    return np.concatenate([ints(), *counts])
