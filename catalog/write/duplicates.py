"""Tidies claims and edges that a merge has moved, where two may now speak of the same thing."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from catalog.arrays import Ints, distinct_rows
from catalog.batch.properties import overlaid
from catalog.models import Text
from catalog.snapshot.rows import ClaimRows, EdgeRows
from catalog.write.difference import ClaimsOrEdges
from catalog.write.texts import TextNumbering


def with_current_providers(claims: ClaimRows, former_root: Ints, parent: Ints) -> ClaimRows:
    """Correct the provider of claims whose entities a merge has moved into another tree.

    A claim whose provider was the root of its old tree, `former_root`, gets that of the new one.
    So does a claim whose provider is no longer a root.
    """
    root = claims.entity.copy()
    while (has_parent := parent[root] != 0).any():
        root[has_parent] = parent[root[has_parent]]
    follows_root = (claims.provider == former_root) | (parent[claims.provider] != 0)
    # A provider that was merged into a schema must not turn that schema into a provider.
    is_kept = (claims.entity != claims.provider) | (root == claims.entity)
    return replace(claims, provider=np.where(follows_root, root, claims.provider))[is_kept]


def deduplicate_claims(claims: ClaimRows, texts: TextNumbering) -> ClaimRows:
    """Keep one claim for each source and entity: the strongest, and of equals the first."""
    strongest_first = claims[np.argsort(-claims.strength, kind="stable")]
    return _deduplicate(strongest_first, texts, Text.Kind.ENTITY_PROPERTIES)


def deduplicate_edges(edges: EdgeRows, texts: TextNumbering) -> EdgeRows:
    return _deduplicate(edges, texts, Text.Kind.EDGE_PROPERTIES)


def _deduplicate(rows: ClaimsOrEdges, texts: TextNumbering, kind: Text.Kind) -> ClaimsOrEdges:
    """Keep the first row of each key, which gains the properties that only the others have."""
    first, group = distinct_rows(*rows.key())
    kept = rows[first]
    repeated = np.flatnonzero((np.bincount(group)[group] > 1) & (rows.properties != 0))
    text_of = texts.values(rows.properties[repeated])
    sets_by_group = defaultdict(list)
    for row in repeated[::-1].tolist():  # the first row's set goes on top
        sets_by_group[group[row]].append(text_of[rows.properties[row]])
    merged = [overlaid(*sets) for sets in sets_by_group.values()]
    kept.properties[list(sets_by_group)] = texts.ids(kind, merged)
    return kept
