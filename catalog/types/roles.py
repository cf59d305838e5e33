"""The first guess at a type's role: from the words in its name, else from its place."""

from collections.abc import Mapping

import numpy as np

from catalog.arrays import NO_ROW, Ints, mask_of, pick
from catalog.batch.distinct import DistinctBatch
from catalog.vocabulary import Role
from catalog.words import words_in

_WORDS = {
    Role.CONTAINER: """provider server database db schema catalog directory folder connection
        package project workspace site bucket cluster namespace glossary category instance host
        repository""",
    Role.DATASET: """table view synonym file report dashboard dataset topic queue sequence sheet
        worksheet cube chart entity collection snapshot seed""",
    Role.FIELD: "column pseudocolumn field attribute measure property",
    Role.PROCESS: """script procedure function trigger job process task workflow pipeline flow
        dataflow transformation mapping routine program statement notebook macro etl dag test""",
    Role.TERM: "term concept",
}
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
# These are parts of a process, unless they lie in a dataset: a report has queries and parameters.
_PART_WORDS = frozenset(["query", "block", "step", "cursor", "variable", "parameter", "port"])
_UNKNOWN = -1


def role_in_name(type_name: str) -> Role | None:
    """The last telling word decides: a Report Field is a field, a Table Function a process."""
    for word in reversed(words_in(type_name)):
        if word in _PART_WORDS:
            return None
        for spelling in (word, word.removesuffix("s")):
            if spelling in _ROLE_OF_WORD:
                return _ROLE_OF_WORD[spelling]
    return None


def roles_of_types(batch: DistinctBatch, known: Mapping[str, int]) -> Ints:
    """A role for each of the batch's types."""
    named = (known.get(name, role_in_name(name)) for name in batch.types)
    roles = np.array([_UNKNOWN if role is None else role for role in named], np.int32)
    if (roles == _UNKNOWN).any():
        _fill_from_places(batch, roles)
    return roles


def _fill_from_places(batch: DistinctBatch, roles: Ints) -> None:
    parent, type_code = batch.entities.parent, batch.entities.type
    named_role = roles[type_code]
    has_children = mask_of(parent[parent != NO_ROW], len(parent))
    like_field = (named_role == Role.FIELD) | ((named_role == _UNKNOWN) & ~has_children)
    holds_more_than_fields = mask_of(parent[(parent != NO_ROW) & ~like_field], len(parent))
    role = np.zeros(len(parent), np.int32)
    for level in batch.levels:
        above = pick(role, parent[level], Role.CONTAINER)
        by_place = np.select(
            [
                np.isin(above, (Role.PROCESS, Role.TERM)),
                np.isin(above, (Role.DATASET, Role.FIELD)),
                holds_more_than_fields[level],
            ],
            [above, Role.FIELD, Role.CONTAINER],
            Role.DATASET,
        )
        types = type_code[level]
        for code in np.unique(types[roles[types] == _UNKNOWN]):
            places = by_place[types == code]
            # One empty folder does not make folders datasets, but one full folder tells.
            holds = (places == Role.CONTAINER).any()
            roles[code] = Role.CONTAINER if holds else np.bincount(places).argmax()
            if roles[code] != Role.FIELD and _PART_WORDS.intersection(words_in(batch.types[code])):
                roles[code] = Role.PROCESS
        role[level] = np.where(above == Role.PROCESS, above, roles[types])
