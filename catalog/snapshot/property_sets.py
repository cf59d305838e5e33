"""The properties of many entities at once, from a snapshot's arrays."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, mask_of
from catalog.batch.properties import overlaid
from catalog.snapshot.loading import Snapshot


@dataclass(frozen=True)
class PropertySets:
    of_entity: Ints  # for each entity asked about, its place in `texts`
    texts: list[str]  # JSON, the same text for equal sets


def property_sets_of(snapshot: Snapshot, entities: Ints) -> PropertySets:
    """It passes no gate: ask only about what the reader may see."""
    claims, size = snapshot.state.ledger.claims, len(snapshot.state.alive)
    claims = claims[mask_of(entities, size)[claims.entity] & (claims.properties != 0)]
    stored = snapshot.texts(claims.properties) | {0: "{}"}
    text_of = np.zeros(size, np.int32)
    text_of[claims.entity] = claims.properties

    shared = claims[np.bincount(claims.entity, minlength=size)[claims.entity] > 1]
    shared = shared[np.argsort(snapshot.precedence()[shared.source, shared.strength])]
    layers = defaultdict(list)
    for entity, text in zip(shared.entity.tolist(), shared.properties.tolist(), strict=True):
        layers[entity].append(text)
    combined: dict[tuple[int, ...], int] = {}  # these get ids below zero
    for entity, texts in layers.items():
        text_of[entity] = combined.setdefault(tuple(texts), -1 - len(combined))
    stored |= {id_: overlaid(*map(stored.__getitem__, key)) for key, id_ in combined.items()}
    ids, place = np.unique(text_of[entities], return_inverse=True)
    return PropertySets(place, [stored[text] for text in ids.tolist()])
