"""Attributes as filters and facets."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np

from catalog.arrays import Ints, ints, pick
from catalog.batch.properties import decode
from catalog.models import AttributeDefinition, Text
from catalog.read.gate import Gate
from catalog.read.search.facets import FACETS, CodedFacet, Labels
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.recent import Recent
from catalog.snapshot.state import winning_claims
from catalog.types.tree import TypeTree
from catalog.types.values import Attribute
from catalog.words import words_in

_TAKEN = (*FACETS, "tag", "own", "inherited")


@dataclass(frozen=True)
class _Index:
    code: Ints  # of each entity: its place in `values`
    values: list[tuple[str, ...]]


_indexes: Recent[_Index] = Recent(32)


def filter_name(attribute: str) -> str:
    name = "_".join(words_in(attribute))
    return f"attribute_{name}" if name in _TAKEN or not name else name


def attribute_facets(tree: TypeTree) -> dict[str, CodedFacet]:
    """Definitions of one name share a facet, over all their types."""
    definitions, types = {}, defaultdict(list)
    for type_id, own in tree.own_attributes.items():
        for definition in (d for d in own if d.filterable):
            definitions[definition.name] = definition
            types[definition.name].append(type_id)
    facets: dict[str, CodedFacet] = {}
    for name, definition in definitions.items():
        key = filter_name(name)
        key += f"_{definition.pk}" * (key in facets)
        facets[key] = _facet(definition, tuple(tree.descendants(types[name])))
    return facets


def _facet(definition: AttributeDefinition, types: tuple[int, ...]) -> CodedFacet:
    def index(gate: Gate) -> _Index:
        key = (gate.snapshot.key, definition.name, types)
        return _indexes.get(key, partial(_build, gate.snapshot, definition.name, types))

    def labels(gate: Gate, codes: Ints) -> Labels:
        found, values = defaultdict(list), index(gate).values
        for code in codes.tolist():
            for label in dict.fromkeys(Attribute.of(definition, values[code]).values):
                found[label].append(code)
        return found

    return CodedFacet(
        lambda gate, entities: index(gate).code[entities],
        labels,
        lambda gate: np.arange(len(index(gate).values)),
        definition.title,
    )


def _build(snapshot: Snapshot, name: str, types: tuple[int, ...]) -> _Index:
    state, key = snapshot.state, json.dumps(name, ensure_ascii=False) + ":["
    claims = state.rows.claims
    code_of_text = np.zeros(int(claims.properties.max(initial=0)) + 1, np.int32)
    texts = Text.objects.filter(
        kind=Text.Kind.ENTITY_PROPERTIES, value__contains=key, id__lt=len(code_of_text)
    )
    codes: dict[tuple[str, ...], int] = {(): 0}
    for text_id, text in texts.values_list("id", "value"):
        code_of_text[text_id] = codes.setdefault(tuple(decode(text).get(name, ())), len(codes))
    code_of_claim = code_of_text[claims.properties]
    winner = winning_claims(
        claims, np.flatnonzero(code_of_claim), snapshot.precedence(), len(state.alive)
    )
    return _Index(ints(pick(code_of_claim, winner, 0) * np.isin(state.type, types)), list(codes))
