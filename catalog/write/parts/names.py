"""Tells which names hold a position in a script, and what is left of them without it."""

import re

import numpy as np

from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.snapshot.loader import Snapshot
from catalog.vocabulary import Role

_POSITION = re.compile(r"<([0-9]{1,9}),([0-9]{1,9})>")
_PORT_NUMBER = re.compile(r"^([0-9]{1,9}) ")


def without_numbers(name: str) -> str:
    """`3 <9,14>UPPER` becomes `UPPER`."""
    return _POSITION.sub("", _PORT_NUMBER.sub("", name))


def order_of(name: str) -> list[int]:
    """Sorts ports by their numbers, and statements by line and column."""
    matches = (_PORT_NUMBER.search(name), _POSITION.search(name))
    return [int(number) for match in matches if match for number in match.groups()]


def is_statement(name: str) -> bool:
    return bool(_POSITION.match(name))


def scripts_of(snapshot: Snapshot, entities: Ints) -> Ints:
    """For each entity in a statement that is named for its position, its script; else 0."""
    state = snapshot.state
    scripts = np.zeros(len(entities), np.int32)
    # What has vanished has no role any more.
    may_be_part = (state.role[entities] == Role.PROCESS) | ~state.alive[entities]
    candidates = np.where(may_be_part, entities, 0)
    ancestors = state.tree.ancestors(candidates)
    if not len(ancestors):
        return scripts
    name_ids = state.rows.entities.name[ancestors]
    names = snapshot.texts(name_ids)
    statement_names = ints([text_id for text_id, name in names.items() if is_statement(name)])
    statements = mask_of(ancestors[np.isin(name_ids, statement_names)], len(state.tree))
    for positions, reached in state.tree.ancestry(candidates):
        found = statements[reached]
        scripts[positions[found]] = state.rolls_up_to[state.tree.parent[reached[found]]]
    return scripts


def are_positional(snapshot: Snapshot, entities: Ints) -> Mask:
    """For each entity, whether its path changes when lines move."""
    return np.not_equal(scripts_of(snapshot, entities), 0)
