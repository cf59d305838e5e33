"""Works out from all sources' claims together which entities live, and what each one is."""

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
from catalog.snapshot.delta import Delta, ValidRows, apply_delta
from catalog.snapshot.precedence import winning_claims
from catalog.snapshot.rows import ClaimRows
from catalog.snapshot.tree import Tree
from catalog.vocabulary import EdgeKind, Role, Strength


@dataclass(frozen=True, eq=False)
class State:
    """The arrays of one revision. Each is indexed by entity id unless it says otherwise."""

    rows: ValidRows
    tree: Tree
    alive: Mask
    type: Ints
    role: Ints
    provider: Ints
    rolls_up_to: Ints  # a field's dataset, a port's script or routine, else the entity itself
    has_namesake: Mask  # a living sibling has the same name
    saved_claims_by_entity: Groups  # positions in `saved.rows.claims`; use `claims_of`
    edge_is_live: Mask  # for each of `rows.edges`: both ends live, and nobody has hidden it
    non_flow_edges: Ints  # the positions of the live edges that are neither DIRECT nor FILTER
    roles_by_provider: Ints  # as `count_roles` gives them

    @property
    def saved(self) -> "State":
        """The state whose arrays these are. Only an `EditedState` has another than itself."""
        return self

    def claims_of(self, entities: Ints) -> ClaimRows:
        """The valid claims on each of these entities in turn."""
        return self.rows.claims[self.saved_claims_by_entity.of(entities)]


def state_after(rows: ValidRows, delta: Delta, role_of_type: Ints, precedence: Ints) -> State:
    """The state that a delta would lead to. This makes no query."""
    rows = apply_delta(rows, delta)
    return derive(rows, Tree.of(rows.entities.parent), role_of_type, precedence)


def derive(rows: ValidRows, tree: Tree, role_of_type: Ints, precedence: Ints) -> State:
    """Apply the catalog's rules to the valid rows. This makes no query.

    An entity lives while its parent lives and a source declares it; a mention is enough only if
    it was never declared. Its type and provider are those of its highest claim, by `precedence`,
    which ranks each pair of source and strength. All below a process is process too.
    """
    claims = rows.claims
    count = len(tree)
    declared = mask_of(claims.entity[claims.strength == Strength.DECLARES], count)
    mentioned = mask_of(claims.entity[claims.strength == Strength.MENTIONS], count)
    alive = declared | (mentioned & ~rows.undeclared)
    winner = winning_claims(claims, np.flatnonzero(claims.type), precedence, count)
    types = pick(claims.type, winner, 0)
    role = role_of_type[types].astype(np.int8)
    rolls_up_to = np.arange(count, dtype=np.int32)

    alive[0] = True  # for now, as the providers' parent
    for level in tree.levels():
        parent = tree.parent[level]
        alive[level] &= alive[parent]
        in_process = role[parent] == Role.PROCESS
        role[level[in_process]] = Role.PROCESS
        in_dataset = (role[level] == Role.FIELD) & (role[rolls_up_to[parent]] == Role.DATASET)
        is_part = in_process | in_dataset
        rolls_up_to[level[is_part]] = rolls_up_to[parent[is_part]]
    alive[0] = False

    edge_is_live = _live_edges(rows, alive)
    return State(
        rows=rows,
        tree=tree,
        alive=alive,
        type=types,
        role=role,
        provider=pick(claims.provider, winner, 0),
        rolls_up_to=rolls_up_to,
        saved_claims_by_entity=Groups.by(claims.entity, count),
        has_namesake=_with_namesakes(rows, tree, alive),
        edge_is_live=edge_is_live,
        non_flow_edges=np.flatnonzero(edge_is_live & (rows.edges.kind > EdgeKind.FILTER)),
        roles_by_provider=count_roles(tree, role, rolls_up_to, alive),
    )


def _with_namesakes(rows: ValidRows, tree: Tree, alive: Mask) -> Mask:
    entities = rows.entities
    parents_of_twins = np.unique(entities.parent[entities.twin > 0])
    siblings = tree.children.of(parents_of_twins)
    siblings = siblings[alive[siblings]]
    _, group = distinct_rows(entities.parent[siblings], entities.name[siblings])
    return mask_of(siblings[np.bincount(group)[group] > 1], len(tree))


def _live_edges(rows: ValidRows, alive: Mask) -> Mask:
    edges = rows.edges
    is_live: Mask = alive[edges.start] & alive[edges.end]
    hidden = edges[ints(np.flatnonzero(edges.hidden))]
    hidden_by = match_rows(edges.ends_and_kind(), hidden.ends_and_kind())
    is_live &= hidden_by == NO_ROW
    return is_live


def count_roles(tree: Tree, role: Ints, rolls_up_to: Ints, included: Mask) -> Ints:
    """Count the included entities below each provider: `len(Role)` numbers for each in turn.

    A script counts once, without its statements and ports.
    """
    is_whole = rolls_up_to == np.arange(len(rolls_up_to), dtype=np.int32)
    is_counted = included & ((role != Role.PROCESS) | is_whole)
    no_role = len(Role)
    roles_in_tree_order = np.where(is_counted, role, no_role)[tree.preorder]
    providers = tree.children.of(ints([0]))
    counts = [ints()]
    for start, size in zip(
        tree.position[providers].tolist(), tree.size[providers].tolist(), strict=True
    ):
        below = roles_in_tree_order[start + 1 : start + size]
        counts.append(np.bincount(below, minlength=len(Role))[:no_role])
    return np.concatenate(counts)
