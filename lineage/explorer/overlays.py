"""Tags and blocks as the graph shows them. An overlay colours the graph by one tag."""

from catalog.arrays import Ints
from lineage.explorer.json_types import OverlayJson, TaggedJson, TagJson
from lineage.tags.entity_tags import EntityTags, HeldTag


def overlays_json(entity_tags: EntityTags) -> list[OverlayJson]:
    """The tags that something holds, and the tags that those are kinds of."""
    tags = entity_tags.tags
    in_use = {
        ancestor for tag in entity_tags.propagation.in_use for ancestor in tags.ancestors(tag)
    }
    return [OverlayJson(id=tag.pk, name=tag.name) for tag, _ in tags.in_order() if tag.pk in in_use]


def tagged_json(entity_tags: EntityTags, entities: Ints) -> dict[int, TaggedJson]:
    """The tags that each entity holds, and those that are blocked at it."""
    reader = entity_tags.reader
    tagged = {
        entity: TaggedJson(tags=[_tag_json(entity_tags, held) for held in held_tags], blocks=[])
        for entity, held_tags in entity_tags.held_by(entities).items()
    }
    blocks = entity_tags.propagation.blocks
    blocks = blocks[reader.visible[blocks.entity]]
    for entity, tag in zip(blocks.entity.tolist(), blocks.tag.tolist(), strict=True):
        # A block on a column, or on an edge into a script, also shows on its dataset or script.
        for holder in {entity, int(reader.state.rolls_up_to[entity])} & tagged.keys():
            tagged[holder]["blocks"] += _overlays_showing_block(entity_tags, tag)
    return tagged


def _tag_json(entity_tags: EntityTags, held: HeldTag) -> TagJson:
    return TagJson(
        name=held.tag.name,
        colour=held.tag.colour,
        holding=held.holding,
        kindOf=entity_tags.tags.ancestors(held.tag.pk),
    )


def _overlays_showing_block(entity_tags: EntityTags, blocked_tag: int) -> list[int]:
    """The blocked tag, its kinds and what it is a kind of; or all tags if the block names none."""
    tags = entity_tags.tags
    if not blocked_tag:
        return list(tags.by_id)
    return [*tags.family(blocked_tag), *tags.ancestors(blocked_tag)]
