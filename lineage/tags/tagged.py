"""All that has a tag, as one reader may see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import F

from catalog.arrays import Ints
from catalog.entity import EntityInfo
from catalog.models import Block, Revision, Tag
from catalog.models.history import valid_at
from catalog.write.tags import BlockTarget
from lineage.spreadsheets import Cell
from lineage.tags.entity_tags import EntityTags
from lineage.tags.origins import describe_origins, origins_of
from lineage.tags.propagation import Holding


@dataclass(frozen=True)
class TaggedRow:
    entity: EntityInfo
    inherited: bool
    origins: list[EntityInfo]

    def as_json(self) -> dict[str, Any]:
        origins = [origin.path for origin in self.origins]
        return self.entity.as_json() | {"inherited": self.inherited, "origins": origins}


@dataclass(frozen=True)
class Tagged:
    tagging: EntityTags
    tag: Tag
    own: Ints
    inherited: Ints
    may_hold: Ints
    hidden: int
    hidden_may_hold: int

    @property
    def entities(self) -> Ints:
        return np.concatenate([self.own, self.inherited])

    def rows(self, entities: Ints, *, uncertain: bool = False) -> list[TaggedRow]:
        kinds = self.tagging.kinds_in_use(self.tag.pk)
        found = origins_of(self.tagging, kinds, entities, uncertain=uncertain)
        origins, own = describe_origins(self.tagging, found), set(self.own.tolist())
        return [
            TaggedRow(e, e.id not in own, origins[e.id])
            for e in self.tagging.reader.describe(entities)
        ]

    def as_json(self, page: slice = slice(None)) -> dict[str, Any]:
        reader = self.tagging.reader
        return {
            "revision": reader.revision,
            "total": len(self.own) + len(self.inherited),
            "hidden": self.hidden,
            "results": [row.as_json() for row in self.rows(self.entities[page])],
            "may_hold_total": len(self.may_hold),
            "may_hold": [entity.as_json() for entity in reader.describe(self.may_hold[page])],
        }


def tagged(tagging: EntityTags, tag: Tag) -> Tagged:
    own = tagging.holders(tag.pk, Holding.OWN)
    inherited = np.setdiff1d(tagging.holders(tag.pk, Holding.INHERITED), own, assume_unique=True)
    certain = np.append(own, inherited)
    may_hold = np.setdiff1d(tagging.holders(tag.pk, Holding.MAY_HOLD), certain, assume_unique=True)
    visible = tagging.reader.visible
    shown = (entities[visible[entities]] for entities in (own, inherited, may_hold))
    own, inherited, seen_may_hold = shown
    hidden = len(certain) - len(own) - len(inherited)
    return Tagged(
        tagging, tag, own, inherited, seen_may_hold, hidden, len(may_hold) - len(seen_may_hold)
    )


@dataclass(frozen=True)
class BlockInfo:
    stop: BlockTarget
    entity: EntityInfo
    start: EntityInfo | None
    origin: EntityInfo | None
    tag: Tag | None
    reason: str
    revision: Revision

    def as_json(self) -> dict[str, Any]:
        places = {"entity": self.entity, "start": self.start, "origin": self.origin}
        return {name: place.path if place else None for name, place in places.items()} | {
            "tag": self.tag.name if self.tag else None,
            "reason": self.reason,
            "author": self.revision.author,
            "revision": self.revision.id,
        }


def describe_blocks(tagging: EntityTags, ids: Ints) -> tuple[list[BlockInfo], int]:
    """Those that the reader may see, and how many they may not."""
    reader, blocks = tagging.reader, tagging.spreads.blocks
    blocks = blocks[np.isin(blocks.id, ids)]
    shown = blocks[
        reader.visible[blocks.entity] & (reader.visible[blocks.start] | (blocks.start == 0))
    ]
    if not len(shown):
        return [], len(blocks)
    stored = (
        Block.objects.filter(valid_at(reader.revision))
        .select_related("since")
        .in_bulk(shown.id.tolist())
    )
    places = [
        reader.describe(column * reader.visible[column])
        for column in (shown.entity, shown.start, shown.origin)
    ]
    found = []
    for block_id, entity, start, origin in zip(shown.id.tolist(), *places, strict=True):
        block = stored[block_id]
        stop = BlockTarget(
            block.entity_id, block.start_id or 0, block.tag_id or 0, block.origin_id or 0
        )
        tag = tagging.tags.by_id.get(stop.tag)
        found.append(
            BlockInfo(
                stop,
                entity,
                start if stop.start else None,
                origin if stop.origin else None,
                tag,
                block.reason,
                block.since,
            )
        )
    return found, len(blocks) - len(shown)


def blocks_of(tagging: EntityTags, tag: Tag) -> tuple[list[BlockInfo], int]:
    """Those that stop the tag or any kind of it."""
    blocks, tags = tagging.spreads.blocks, tagging.tags
    return describe_blocks(
        tagging, blocks.id[np.isin(blocks.tag, [0, *tags.ancestors(tag.pk), *tags.family(tag.pk)])]
    )


def audit_sheets(found: Tagged) -> dict[str, list[tuple[Cell, ...]]]:
    """What an auditor needs to trust the list, and the list."""
    blocks, hidden_blocks = blocks_of(found.tagging, found.tag)
    reader = found.tagging.reader
    rows = [
        ("own" if not row.inherited else "inherited", row) for row in found.rows(found.entities)
    ]
    rows += [("may hold", row) for row in found.rows(found.may_hold, uncertain=True)]
    return {
        "About": [
            ("fact", "value"),
            ("tag", found.tag.name),
            (
                "with its kinds",
                ", ".join(
                    found.tagging.tags.get(k).name for k in found.tagging.kinds_in_use(found.tag.pk)
                ),
            ),
            ("revision", reader.revision),
            ("as of", reader.snapshot.day.isoformat()),
            ("rows", len(rows)),
            ("rows hidden from the reader", found.hidden + found.hidden_may_hold),
            ("blocks hidden from the reader", hidden_blocks),
        ],
        "Sources": [("source", "revision", "time", "files", "sha256"), *_sources(found.tagging)],
        "Blocks": [
            ("at", "edge from", "only from origin", "tag", "reason", "author", "revision"),
            *(tuple(block.as_json().values()) for block in blocks),
        ],
        "Entities": [
            ("path", "type", "role", "holding", "origins"),
            *(
                (
                    r.entity.path,
                    r.entity.type,
                    r.entity.role,
                    how,
                    "\n".join(o.path for o in r.origins),
                )
                for how, r in rows
            ),
        ],
    }


def _sources(tagging: EntityTags) -> Iterator[tuple[Cell, ...]]:
    """Every import so far, since one that adds leaves the earlier ones standing."""
    imports = Revision.objects.filter(id__lte=tagging.reader.revision, lineage=F("id"))
    for revision in imports.select_related("source").order_by("source__name", "-id"):
        source, files = (
            ("hidden", "hidden")
            if tagging.reader.restricted
            else (revision.source.name, revision.summary)
        )
        yield (
            source,
            revision.id,
            revision.made_at.isoformat(timespec="seconds"),
            files,
            revision.file_hash,
        )
