"""Turns entity ids into names and paths, in one query however many there are."""

import numpy as np

from catalog.arrays import Ints, ints
from catalog.entity import HIDDEN, EntityInfo
from catalog.paths import write_part
from catalog.read.gate import Gate
from catalog.vocabulary import Role

_ROLE_WORDS = {role.value: role.word for role in Role}


def describe(gate: Gate, entities: Ints) -> list[EntityInfo]:
    state = gate.state
    type_names = gate.snapshot.type_names
    needed = state.tree.ancestors(entities[gate.name_visible[entities]])
    name_ids = state.rows.entities.name[needed]
    names = gate.snapshot.texts(name_ids)
    rows = zip(
        needed.tolist(),
        state.tree.parent[needed].tolist(),
        name_ids.tolist(),
        state.type[needed].tolist(),
        state.role[needed].tolist(),
        state.has_namesake[needed].tolist(),
        strict=True,
    )

    known_types = set(filter(None, type_names.values()))
    known: dict[int, EntityInfo] = {}
    for entity, parent_id, name_id, type_id, role, has_namesake in rows:
        name = names[name_id]
        type_name = type_names[type_id]
        parent = known.get(parent_id)
        segment = write_part(name, type_name if has_namesake else None, known_types)
        path = parent.path + segment if parent else segment
        parts = (*parent.parts, name) if parent else (name,)
        known[entity] = EntityInfo(entity, path, parts, type_name, _ROLE_WORDS[role], parent)
    return [known.get(entity, HIDDEN) for entity in entities.tolist()]


def describe_one(gate: Gate, entity: int) -> EntityInfo:
    return describe(gate, ints([gate.require(entity)]))[0]


def describe_by_id(gate: Gate, entities: Ints) -> dict[int, EntityInfo]:
    return dict(zip(entities.tolist(), describe(gate, entities), strict=True))


def names_of(gate: Gate, entities: Ints) -> list[str]:
    name_ids = gate.state.rows.entities.name[entities] * gate.name_visible[entities]
    names = gate.snapshot.texts(name_ids)
    return [names.get(name_id, HIDDEN.name) for name_id in name_ids.tolist()]


def roll_up(gate: Gate, entities: Ints) -> Ints:
    rolled_up = gate.state.rolls_up_to[entities]
    if not gate.restricted:
        return rolled_up
    # Someone who was granted a column but not its table sees the column on its own.
    return np.where(gate.visible[rolled_up], rolled_up, entities)


def providers_of(gate: Gate, entities: Ints) -> Ints:
    """The provider that each entity names, or the root of its tree if that one is hidden."""
    providers = gate.state.provider[entities]
    unknown = np.flatnonzero(~gate.name_visible[providers])
    for positions, ancestors in gate.state.tree.ancestry(entities[unknown]):
        providers[unknown[positions]] = ancestors
    return providers
