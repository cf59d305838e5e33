"""Putting tags and blocks on and taking them off. Each change is one revision, or none."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from catalog.access.audit import audit
from catalog.arrays import Ints, ints
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, NotFoundError
from catalog.models import Assignment, Block, Tag
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.types.attributes import checked_values
from catalog.types.tree import TypeTree
from catalog.words import join_phrases, pluralise
from catalog.write.counts import Counts
from catalog.write.editor import Editor, new_tag_revision


@dataclass(frozen=True)
class AssignmentOptions:
    """How a tag sits on an entity."""

    propagates: bool = True
    automatic: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class BlockTarget:
    """Where a block sits, and what it stops. 0 is none, as in Block's columns."""

    entity: int
    start: int = 0
    tag: int = 0
    origin: int = 0


def checked_options(
    reader: CatalogReader, tag: Tag, entities: Ints, terms: AssignmentOptions
) -> AssignmentOptions:
    if terms.valid_from and terms.valid_until and terms.valid_until < terms.valid_from:
        raise HeadwaterError("The validity period ends before it starts.")
    allowed = list(tag.applies_to.all()) if tag.pk else []
    unfit = (
        entities[
            ~np.isin(reader.state.type[entities], TypeTree().descendants(t.pk for t in allowed))
        ]
        if allowed
        else ints()
    )
    if len(unfit):
        example, types = reader.describe_one(int(unfit[0])), join_phrases([t.name for t in allowed])
        raise HeadwaterError(f"{tag} applies only to {types}; {example.path} is a {example.type}.")
    return replace(
        terms, attributes=checked_values(TagTree.load().attributes_of(tag), terms.attributes)
    )


def assign(
    reader: CatalogReader,
    entities: Iterable[int],
    tag: Tag,
    terms: AssignmentOptions,
    editor: Editor,
) -> int | None:
    wanted = reader.require_curatable(entities)
    values = asdict(checked_options(reader, tag, wanted, terms))
    with write_lock(wait=editor.wait):
        TagTree.load().get(tag.pk)  # it may have been deleted meanwhile
        before = _assignments(tag, wanted)
        same = [a.entity_id for a in before if all(getattr(a, k) == v for k, v in values.items())]
        new = np.setdiff1d(wanted, same)
        if not len(new):
            return None
        changed = len(before) - len(same)
        summary = f"Put {tag} on {_named(reader, new)}"
        revision = new_tag_revision(
            editor, summary, Counts(added=len(new) - changed, changed=changed)
        )
        _assignments(tag, new).update(until=revision)
        Assignment.begin(
            revision, [Assignment(entity_id=entity, tag=tag, **values) for entity in new.tolist()]
        )
    return revision.id


def unassign(reader: CatalogReader, entities: Iterable[int], tag: Tag, editor: Editor) -> int:
    wanted = reader.require_curatable(entities)
    with write_lock(wait=editor.wait):
        ending = _assignments(tag, wanted)
        if not (count := ending.count()):
            raise HeadwaterError(
                f"{tag} is not on {_named(reader, wanted)} itself. "
                "An inherited tag is removed at its origin, or blocked."
            )
        revision = new_tag_revision(
            editor, f"Took {tag} off {_named(reader, wanted)}", Counts(removed=count)
        )
        ending.update(until=revision)
    return revision.id


def check_block_target(reader: CatalogReader, stop: BlockTarget) -> None:
    reader.require_visible([stop.entity, *filter(None, (stop.start, stop.origin))])
    reader.require_curatable([stop.entity])
    edges = reader.state.rows.edges
    if (
        stop.start
        and not (
            reader.state.edge_is_live & (edges.start == stop.start) & (edges.end == stop.entity)
        ).any()
    ):
        raise NotFoundError("There is no edge from the one to the other.")


def block(reader: CatalogReader, stop: BlockTarget, reason: str, editor: Editor) -> int | None:
    check_block_target(reader, stop)
    with write_lock(wait=editor.wait):
        before = blocks_at(stop)
        if before.filter(Q(reason=reason) if reason else Q()).exists():
            return None
        counts = Counts(changed=1) if before.exists() else Counts(added=1)
        revision = new_tag_revision(editor, f"Blocked {_stopped(reader, stop)}", counts)
        before.update(until=revision)
        Block.begin(revision, [Block(**_columns(stop), reason=reason)])
    return revision.id


def unblock(reader: CatalogReader, stop: BlockTarget, editor: Editor) -> int:
    reader.require_visible([stop.entity, *filter(None, [stop.start])])
    reader.require_curatable([stop.entity])
    with write_lock(wait=editor.wait):
        if not blocks_at(stop).exists():
            raise NotFoundError(f"There is no block of {_stopped(reader, stop)}.")
        revision = new_tag_revision(
            editor, f"Lifted the block of {_stopped(reader, stop)}", Counts(removed=1)
        )
        blocks_at(stop).update(until=revision)
    return revision.id


def blocks_at(stop: BlockTarget) -> QuerySet[Block]:
    return Block.objects.filter(OPEN, **_columns(stop))


def check_may_delete(reader: CatalogReader) -> None:
    if reader.restricted:
        raise HeadwaterError("Only someone who sees the whole catalog may delete a tag.")


def delete_tag(reader: CatalogReader, tag: Tag, editor: Editor) -> int:
    """Ends its assignments and blocks. Its kinds move up to its parent."""
    check_may_delete(reader)
    with write_lock(wait=editor.wait):
        uses = [model.objects.filter(OPEN, tag=tag) for model in (Assignment, Block)]
        revision = new_tag_revision(
            editor, f"Deleted the tag {tag}", Counts(removed=sum(u.count() for u in uses))
        )
        for rows in uses:
            rows.update(until=revision)
        Tag.objects.filter(pk=tag.pk).update(deleted_in=revision)
    audit(editor.name, f"Deleted the tag {tag}")
    return revision.id


def _assignments(tag: Tag, entities: Ints) -> QuerySet[Assignment]:
    return Assignment.objects.filter(OPEN, tag=tag, entity__in=among(entities))


def _columns(stop: BlockTarget) -> dict[str, int | None]:
    return {f"{name}_id": value or None for name, value in asdict(stop).items()}


def _named(reader: CatalogReader, entities: Ints) -> str:
    return (
        reader.describe_one(int(entities[0])).label
        if len(entities) == 1
        else pluralise(len(entities), "entity")
    )


def _stopped(reader: CatalogReader, stop: BlockTarget) -> str:
    what = TagTree.load().get(stop.tag).name if stop.tag else "every tag"
    end = reader.describe_one(stop.entity).label
    return (
        f"{what} from {reader.describe_one(stop.start).label} to {end}"
        if stop.start
        else f"{what} at {end}"
    )
