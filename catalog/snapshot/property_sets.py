"""Merges what several sources say of an entity. Each property comes whole from one source."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, ints, match_rows, pick
from catalog.batch.properties import overlaid
from catalog.snapshot.rows import ClaimRows

NO_PROPERTIES = "{}"


@dataclass(frozen=True)
class MergedProperties:
    """The properties of many entities, with each distinct set held once."""

    of_entity: Ints  # for each entity asked about, its position in `texts`
    texts: list[str]  # JSON; equal sets have the same text


def merge_properties(
    claims: ClaimRows,
    entities: Ints,
    read_texts: Callable[[Ints], dict[int, str]],
    read_precedence: Callable[[], Ints],
) -> MergedProperties:
    """Take each property of each entity from the highest-ranking claim that has it.

    `claims` are the valid claims on these entities. No permission is checked here.
    """
    claims = claims[claims.properties != 0]
    texts = {0: NO_PROPERTIES} | (read_texts(claims.properties) if len(claims) else {})
    described, first, group, counts = np.unique(
        claims.entity, return_index=True, return_inverse=True, return_counts=True
    )
    text_ids = claims.properties[first]

    # Most entities have one set. Only those with several are merged, each combination once.
    contested = np.flatnonzero(counts[group] > 1)
    if len(contested):
        ranks = read_precedence()[claims.source[contested], claims.strength[contested]]
        contested = contested[np.argsort(ranks)]
    lowest_first = defaultdict(list)
    for position, text_id in zip(
        group[contested].tolist(), claims.properties[contested].tolist(), strict=True
    ):
        lowest_first[position].append(text_id)
    merged_ids: dict[tuple[int, ...], int] = {}  # negative, since no stored text has such an id
    for position, layers in lowest_first.items():
        text_ids[position] = merged_ids.setdefault(tuple(layers), -1 - len(merged_ids))
    for stored_ids, merged_id in merged_ids.items():
        texts[merged_id] = overlaid(*(texts[text_id] for text_id in stored_ids))

    text_of_entity = pick(text_ids, match_rows([entities], [described]), 0)
    distinct, positions = np.unique(text_of_entity, return_inverse=True)
    return MergedProperties(ints(positions), [texts[text_id] for text_id in distinct.tolist()])
