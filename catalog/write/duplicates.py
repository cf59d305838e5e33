"""Making one row of several, where a source has spoken of one entity under two names."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from catalog.arrays import Ints, distinct_rows
from catalog.batch.properties import overlaid
from catalog.models import Text
from catalog.snapshot.rows import ClaimRows, EdgeRows
from catalog.write.difference import P
from catalog.write.texts import TextNumbering


def placed(claims: ClaimRows, root_as_named: Ints, parent: Ints) -> ClaimRows:
    """A claim that names the provider at its root goes on doing so in another provider's tree."""
    root = claims.entity.copy()
    while (rising := parent[root] != 0).any():
        root[rising] = parent[root[rising]]
    follows_root = (claims.provider == root_as_named) | (parent[claims.provider] != 0)
    # A provider that was merged into a schema must not turn that schema into a provider.
    kept = (claims.entity != claims.provider) | (root == claims.entity)
    return replace(claims, provider=np.where(follows_root, root, claims.provider))[kept]


def folded_claims(claims: ClaimRows, texts: TextNumbering) -> ClaimRows:
    """The strongest stands, and of equals the first."""
    strongest_first = claims[np.argsort(-claims.strength, kind="stable")]
    return _folded(strongest_first, texts, Text.Kind.ENTITY_PROPERTIES)


def folded_edges(edges: EdgeRows, texts: TextNumbering) -> EdgeRows:
    return _folded(edges, texts, Text.Kind.EDGE_PROPERTIES)


def _folded(rows: P, texts: TextNumbering, kind: Text.Kind) -> P:
    """The first row of each key, which gains the properties that only the others have."""
    first, group = distinct_rows(*rows.key())
    kept = rows[first]
    repeated = np.flatnonzero((np.bincount(group)[group] > 1) & (rows.properties != 0))
    values, sets = texts.values(rows.properties[repeated]), defaultdict(list)
    for row in repeated[::-1].tolist():
        sets[group[row]].append(values[rows.properties[row]])
    kept.properties[list(sets)] = texts.ids(kind, [overlaid(*each) for each in sets.values()])
    return kept
