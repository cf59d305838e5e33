"""Explains why one entity has each of its tags."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from catalog.arrays import ints
from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.models import Assignment, Tag
from catalog.models.history import valid_at
from catalog.vocabulary import Effect
from lineage.tags.entity_tags import EntityTags, HeldTag
from lineage.tags.holders import Holding
from lineage.tags.offers import Offer, describe_offers, edges_to_offer
from lineage.tags.origins import OriginPath, origins_of, paths_from_origins


@dataclass(frozen=True)
class OwnTag:
    assignment: Assignment
    counts_today: bool  # false outside its validity period


def own_tags(entity_tags: EntityTags, entity: int) -> list[OwnTag]:
    """The assignments on an entity. Raises if the user may not see it."""
    reader = entity_tags.reader
    reader.require_visible([entity])
    assignments = Assignment.objects.filter(valid_at(reader.revision), entity=entity)
    return [
        OwnTag(assignment, counts_today=entity in entity_tags.propagation.own(assignment.tag_id))
        for assignment in assignments.select_related("tag", "since")
    ]


def columns_holding(entity_tags: EntityTags, tag: Tag, dataset: int) -> list[EntityInfo]:
    """The columns that make a dataset contain a tag."""
    reader = entity_tags.reader
    propagation = entity_tags.propagation
    holders = np.union1d(propagation.own(tag.pk), propagation.inherited(tag.pk))
    return reader.describe(holders[reader.state.rolls_up_to[holders] == dataset])


def paths_to(entity_tags: EntityTags, held: HeldTag, entity: int) -> LazyList[OriginPath]:
    """A path from each origin of a tag that the entity inherits or may hold."""
    uncertain = held.holding == Holding.MAY_HOLD.word
    effect = Effect.POSSIBLE if uncertain else Effect.DIRECT
    origins = origins_of(entity_tags, [held.tag.pk], [entity], uncertain=uncertain)[entity]
    return LazyList(
        len(origins),
        lambda page: paths_from_origins(entity_tags, held.tag, entity, origins[page], effect),
    )


def offers_along(entity_tags: EntityTags, tag: Tag, paths: Iterable[OriginPath]) -> list[Offer]:
    """The edges on these paths where the tag could probably stop."""
    on_the_way = [edge for path in paths for edge in path.edges]
    offered = np.intersect1d(edges_to_offer(entity_tags, tag.pk), on_the_way)
    return describe_offers(entity_tags.reader, ints(offered))
