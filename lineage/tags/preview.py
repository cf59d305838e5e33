"""Tells what a tag, a block or a deletion would change, before it is made."""

from dataclasses import dataclass, replace

import numpy as np

from catalog.arrays import Ids, Ints, ints
from catalog.models import Assignment, Block, Tag
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role
from catalog.words import join_phrases, pluralise
from catalog.write.tag_definitions import check_may_delete_tags
from catalog.write.tags import BlockTarget
from lineage.tags.blocks import tags_stopped_by
from lineage.tags.entity_tags import EntityTags
from lineage.tags.propagation import Blocks, spread_from
from lineage.tags.tagged import gaps_of_holders

_NOUNS = {
    Role.FIELD: "column",
    Role.DATASET: "dataset",
    Role.PROCESS: "script part",
    Role.TERM: "term",
    Role.CONTAINER: "container",
}


@dataclass(frozen=True)
class Reach:
    """How many entities would gain or lose an inherited tag."""

    total: int  # of those that the user sees
    hidden: int
    may_hold: int  # how many would start or cease to be listed as "may hold"
    in_words: str
    gaps: int = 0  # through which it may flow further


def would_reach(entity_tags: EntityTags, tag: int, origins: Ids) -> Reach:
    """Count the other entities that would newly have the tag if it flowed from these."""
    propagation = entity_tags.propagation
    spread = spread_from(entity_tags.reader.snapshot, ints(origins), propagation.blocks_of(tag))
    holders = np.concatenate([ints(origins), propagation.own(tag), propagation.inherited(tag)])
    inheriting = np.setdiff1d(spread.inherited, holders)
    may_hold = np.setdiff1d(spread.may_hold, holders)
    reached = np.concatenate([ints(origins), spread.inherited, spread.may_hold])
    gaps = gaps_of_holders(entity_tags.reader, reached)
    return replace(_count(entity_tags.reader, inheriting, may_hold), gaps=gaps.total + gaps.hidden)


def would_free(entity_tags: EntityTags, target: BlockTarget) -> Reach:
    """Count the entities that would lose at least one inherited tag to this block."""
    propagation = entity_tags.propagation
    new_block = Blocks(
        id=ints([0]),
        entity=ints([target.entity]),
        start=ints([target.start]),
        tag=ints([target.tag]),
        origin=ints([target.origin]),
    )
    freed = [ints()]
    cleared = [ints()]
    for tag in tags_stopped_by(entity_tags, target):
        blocks = Blocks.joined([propagation.blocks_of(tag), new_block])
        before = propagation.of_tag[tag]
        after = spread_from(entity_tags.reader.snapshot, propagation.origins(tag), blocks)
        still_holding = np.append(after.inherited, propagation.own(tag))
        freed.append(np.setdiff1d(before.inherited, still_holding))
        cleared.append(np.setdiff1d(before.may_hold, after.may_hold))
    every_freed = np.unique(np.concatenate(freed))
    every_cleared = np.unique(np.concatenate(cleared))
    return _count(entity_tags.reader, every_freed, every_cleared)


def _count(reader: CatalogReader, entities: Ints, may_hold: Ints) -> Reach:
    shown = entities[reader.visible[entities]]
    hidden = len(entities) - len(shown)
    by_role = np.bincount(reader.state.role[shown], minlength=len(Role)).tolist()
    phrases = [pluralise(by_role[role], noun) for role, noun in _NOUNS.items() if by_role[role]]
    if hidden:
        phrases.append(f"{hidden:,} hidden from you")
    in_words = join_phrases(phrases) or "nothing"
    return Reach(total=len(shown), hidden=hidden, may_hold=len(may_hold), in_words=in_words)


def deletion_warning(entity_tags: EntityTags, tag: Tag) -> str | None:
    """Say what deleting the tag would end, or return None if nothing uses it."""
    check_may_delete_tags(entity_tags.reader)
    assignments = Assignment.objects.filter(OPEN, tag=tag).count()
    blocks = Block.objects.filter(OPEN, tag=tag).count()
    kinds = len(entity_tags.tags.family(tag.pk)) - 1
    if not (assignments or blocks or kinds):
        return None
    inheriting = len(entity_tags.propagation.inherited(tag.pk))
    warning = (
        f"{tag} is on {pluralise(assignments, 'entity')}, is inherited by {inheriting:,} "
        f"and has {pluralise(blocks, 'block')}. These will end."
    )
    if kinds:
        warning += f" Its {pluralise(kinds, 'kind')} will stay, without its blocks and attributes."
    return warning
