"""Tags and blocks as the graph shows them."""

from typing import Any

import numpy as np

from catalog.arrays import Ints
from lineage.tags.entity_tags import EntityTags

Json = dict[str, Any]


def _stopped_by(tagging: EntityTags, block_tag: int) -> list[int]:
    """The overlays that show a block: those of its tag, its kinds, and what it is a kind of."""
    tags = tagging.tags
    return [*tags.family(block_tag), *tags.ancestors(block_tag)] if block_tag else list(tags.by_id)


def tags_json(tagging: EntityTags, entities: Ints) -> dict[int, Json]:
    blocks, tags = tagging.spreads.blocks, tagging.tags
    found: dict[int, Json] = {
        entity: {
            "tags": [
                {
                    "name": m.tag.name,
                    "colour": m.tag.colour,
                    "holding": m.holding,
                    "kindOf": tags.ancestors(m.tag.pk),
                }
                for m in marks
            ],
            "blocks": [],
        }
        for entity, marks in tagging.marks(entities).items()
    }
    blocks = blocks[tagging.reader.visible[blocks.entity]]
    for entity, tag in zip(blocks.entity.tolist(), blocks.tag.tolist(), strict=True):
        # A block on a column, or on an edge into a script, also shows on its card or chip.
        for holder in {entity, int(tagging.reader.state.rolls_up_to[entity])} & found.keys():
            found[holder]["blocks"] += _stopped_by(tagging, tag)
    return found


def overlays_json(tagging: EntityTags) -> list[Json]:
    in_use = np.unique(
        [above for tag in tagging.spreads.in_use for above in tagging.tags.ancestors(tag)]
    )
    return [
        {"id": tag.pk, "name": tag.name} for tag, _ in tagging.tags.in_order() if tag.pk in in_use
    ]
