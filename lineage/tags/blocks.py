"""Lists the blocks that one user may see."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import ints
from catalog.entity import EntityInfo
from catalog.models import Block, Revision, Tag
from catalog.read.tags import block_reason
from catalog.write.tags import BlockTarget
from lineage.tags.entity_tags import EntityTags
from lineage.tags.origins import origins_of
from lineage.tags.propagation import Blocks


@dataclass(frozen=True)
class BlockInfo:
    target: BlockTarget
    entity: EntityInfo
    start: EntityInfo | None
    origin: EntityInfo | None
    tag: Tag | None
    reason: str
    revision: Revision
    may_lift: bool


@dataclass(frozen=True)
class BlockList:
    shown: list[BlockInfo]
    hidden: int  # how many others sit on an entity or an edge that the user may not see

    @property
    def total(self) -> int:
        return len(self.shown)

    def __bool__(self) -> bool:
        return bool(self.shown or self.hidden)


def all_blocks(entity_tags: EntityTags) -> BlockList:
    return _describe(entity_tags, entity_tags.propagation.blocks)


def blocks_of_tag(entity_tags: EntityTags, tag: Tag) -> BlockList:
    """The blocks that stop the tag or any kind of it."""
    blocks = entity_tags.propagation.blocks
    related_tags = [0, *entity_tags.tags.ancestors(tag.pk), *entity_tags.tags.family(tag.pk)]
    return _describe(entity_tags, blocks[np.isin(blocks.tag, related_tags)])


def blocks_at_entity(entity_tags: EntityTags, entity: int) -> BlockList:
    """The blocks on the entity, on what lies above it, and on its edges."""
    blocks = entity_tags.propagation.blocks
    ancestors = entity_tags.reader.state.tree.ancestors(ints([entity]))
    is_above = np.isin(blocks.entity, ancestors) & (blocks.start == 0)
    touches_it = (blocks.entity == entity) | (blocks.start == entity)
    return _describe(entity_tags, blocks[is_above | touches_it])


def _describe(entity_tags: EntityTags, blocks: Blocks) -> BlockList:
    reader = entity_tags.reader
    sees_start = reader.visible[blocks.start] | (blocks.start == 0)
    shown = blocks[reader.visible[blocks.entity] & sees_start]
    if not len(shown):
        return BlockList([], hidden=len(blocks))
    stored = Block.objects.select_related("since").in_bulk(shown.id.tolist())
    ids = np.concatenate([shown.entity, shown.start, shown.origin])
    known = dict(zip(ids.tolist(), reader.describe_visible(ids), strict=True))

    described = []
    curatable = reader.curatable(shown.entity).tolist()
    for block_id, may_lift in zip(shown.id.tolist(), curatable, strict=True):
        block = stored[block_id]
        target = BlockTarget(
            entity=block.entity_id,
            start=block.start_id or 0,
            tag=block.tag_id or 0,
            origin=block.origin_id or 0,
        )
        origin = known[target.origin] if target.origin else None
        described.append(
            BlockInfo(
                target=target,
                entity=known[target.entity],
                start=known[target.start] if target.start else None,
                origin=origin,
                tag=entity_tags.tags.by_id.get(target.tag),
                reason=block_reason(reader, block),
                revision=block.since,
                may_lift=may_lift,
            )
        )
    return BlockList(described, hidden=len(blocks) - len(shown))


def tags_stopped_by(entity_tags: EntityTags, target: BlockTarget) -> list[int]:
    """The tags in use that a block would stop."""
    return entity_tags.kinds_in_use(target.tag) if target.tag else entity_tags.propagation.in_use


def origins_to_block(entity_tags: EntityTags, target: BlockTarget) -> list[EntityInfo]:
    """The visible origins that a block could be limited to: those whose tags arrive there."""
    reader = entity_tags.reader
    inside = reader.descendants([target.entity])
    by_entity = origins_of(entity_tags, tags_stopped_by(entity_tags, target), inside)
    origins = {target.origin}.union(*by_entity.values())
    return reader.describe(sorted(filter(reader.can_see, origins)))
