"""Counts how much of each provider has lineage."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from catalog.snapshot.state import State, count_roles
from catalog.vocabulary import Role
from lineage.flows.graphs import flows_of


@dataclass(frozen=True)
class Coverage:
    provider: EntityInfo
    datasets: int
    datasets_with_lineage: int
    columns: int
    columns_with_lineage: int


def with_lineage(state: State) -> Mask:
    """For each entity, whether a flow starts at, ends at or goes via it or something below it."""
    flows = flows_of(state)
    has_lineage = mask_of(np.concatenate([flows.start, flows.end, flows.via]), len(state.alive))
    for level in reversed(list(state.tree.levels())):
        has_lineage[state.tree.parent[level[has_lineage[level]]]] = True
    return has_lineage


def coverage_of(reader: CatalogReader) -> list[Coverage]:
    """The coverage of each provider that has datasets or columns, counting only what is visible."""
    state = reader.state
    providers = reader.ordered_children(0)
    totals = _counts_by_role(state, providers, reader.visible)
    covered = _counts_by_role(state, providers, reader.visible & with_lineage(state))
    return [
        Coverage(
            provider=provider,
            datasets=total[Role.DATASET],
            datasets_with_lineage=known[Role.DATASET],
            columns=total[Role.FIELD],
            columns_with_lineage=known[Role.FIELD],
        )
        for provider, total, known in zip(reader.describe(providers), totals, covered, strict=True)
        if total[Role.DATASET] or total[Role.FIELD]
    ]


def _counts_by_role(state: State, providers: Ints, is_counted: Mask) -> list[list[int]]:
    """For each of these providers, how many of the counted entities have each role."""
    counts = count_roles(state.tree, state.role, state.rolls_up_to, is_counted)
    positions = np.searchsorted(state.tree.children.of(ints([0])), providers)
    by_provider: list[list[int]] = counts.reshape(-1, len(Role))[positions].tolist()
    return by_provider
