"""Decides which source wins where several speak of one entity. Each property comes from one."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from catalog.arrays import (
    NO_ROW,
    Ints,
    ints,
)
from catalog.batch.properties import overlaid
from catalog.models import Source
from catalog.snapshot.rows import ClaimRows
from catalog.vocabulary import Strength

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
    text_of = np.zeros(int(entities.max(initial=0)) + 1, np.int32)  # by entity id
    text_of[claims.entity] = claims.properties

    disputed = claims.entity[text_of[claims.entity] != claims.properties]
    lowest_first = defaultdict(list)
    if len(disputed):
        rivals = claims[np.isin(claims.entity, disputed)]
        rivals = rivals[np.argsort(read_precedence()[rivals.source, rivals.strength])]
        for entity, text_id in zip(rivals.entity.tolist(), rivals.properties.tolist(), strict=True):
            lowest_first[entity].append(text_id)
    merged_ids: dict[tuple[int, ...], int] = {}  # negative, since no stored text has such an id
    for entity, layers in lowest_first.items():
        text_of[entity] = merged_ids.setdefault(tuple(layers), -1 - len(merged_ids))
    for stored_ids, merged_id in merged_ids.items():
        texts[merged_id] = overlaid(*(texts[text_id] for text_id in stored_ids))

    distinct, positions = np.unique(text_of[entities], return_inverse=True)
    return MergedProperties(ints(positions), [texts[text_id] for text_id in distinct.tolist()])


def claim_precedence(*unsaved: Source) -> Ints:
    """The rank of a claim, indexed by its source's id and its strength. The highest wins.

    People come first, then a spreadsheet's annotations, then all other claims by their strength.
    Among equals, the source whose name sorts first wins.
    """
    sources = set(Source.objects.values_list("name", "id", "kind"))
    sources |= {(new.name, new.pk, new.kind) for new in unsaved}
    last_id = max((source_id for _, source_id, _ in sources), default=0)
    strengths = len(Strength)
    ranks = np.zeros((last_id + 1, strengths), np.int32)
    for name_rank, (_, source_id, kind) in enumerate(sorted(sources, reverse=True)):
        tiers = np.arange(strengths)
        if kind == Source.Kind.PEOPLE:
            tiers += 2 * strengths
        elif kind == Source.Kind.LIST:
            tiers[Strength.ANNOTATES] += strengths
        ranks[source_id] = tiers * len(sources) + name_rank
    return ranks


def winning_claims(claims: ClaimRows, rows: Ints, precedence: Ints, count: int) -> Ints:
    """For each of `count` entities, the position of its highest claim among `rows`, or NO_ROW."""
    rank = precedence[claims.source[rows], claims.strength[rows]].astype(np.int64)
    # With the rank in the high half of a number and the position in the low, one maximum will do.
    best = np.full(count, NO_ROW, np.int64)
    np.maximum.at(best, claims.entity[rows], rank << 32 | rows)
    return best.astype(np.int32)
