"""How much of each provider has lineage."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.arrays import Mask, mask_of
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

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"provider": self.provider.path}


def with_lineage(state: State) -> Mask:
    """The ends of flows, and all that holds one."""
    flows = flows_of(state)
    touched = mask_of(np.concatenate([flows.start, flows.end, flows.via]), len(state.alive))
    for level in reversed(list(state.tree.levels())):
        touched[state.tree.parent[level[touched[level]]]] = True
    return touched


def coverage(reader: CatalogReader) -> list[Coverage]:
    state, providers = reader.state, reader.ordered_children(0)
    places = np.searchsorted(state.tree.children.of(np.zeros(1, np.int32)), providers)
    every, covered = (
        count_roles(state.tree, state.role, state.rolls_up_to, counting)
        .reshape(-1, len(Role))[places]
        .tolist()
        for counting in (reader.visible, reader.visible & with_lineage(state))
    )
    return [
        Coverage(
            provider, has[Role.DATASET], known[Role.DATASET], has[Role.FIELD], known[Role.FIELD]
        )
        for provider, has, known in zip(reader.describe(providers), every, covered, strict=True)
        if has[Role.DATASET] or has[Role.FIELD]
    ]
