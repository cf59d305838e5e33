"""Puts tags and blocks on entities, and takes them off. Each change is one revision, or none."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
from django.db.models import QuerySet

from catalog.arrays import Ids, Ints, ints
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, NotFoundError
from catalog.models import Assignment, Block, Tag
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.read.types import TypeNames
from catalog.types.attributes import checked_values
from catalog.types.tree import TypeTree
from catalog.words import join_phrases, pluralise
from catalog.write.counts import Counts
from catalog.write.editor import Editor, new_tag_revision


@dataclass(frozen=True)
class AssignmentOptions:
    """The fields of an `Assignment` that whoever makes it may choose."""

    propagates: bool = True
    automatic: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class BlockTarget:
    """Where a block sits, and what it stops: the ids of a `Block`'s columns, with 0 for none."""

    entity: int
    start: int = 0
    tag: int = 0
    origin: int = 0


def checked_options(
    reader: CatalogReader, tag: Tag, entities: Ids, options: AssignmentOptions
) -> AssignmentOptions:
    """Return the options with their attributes converted, or raise if the tag cannot go there."""
    if options.valid_from and options.valid_until and options.valid_until < options.valid_from:
        raise HeadwaterError("The validity period ends before it starts.")
    _check_applies_to(reader, tag, ints(entities))
    definitions = TagTree.load().attributes_of(tag)
    return replace(options, attributes=checked_values(definitions, options.attributes))


def _check_applies_to(reader: CatalogReader, tag: Tag, entities: Ints) -> None:
    allowed = list(tag.applies_to.all()) if tag.pk else []
    if not allowed:
        return
    with_subtypes = TypeTree().descendants(entity_type.pk for entity_type in allowed)
    unfit = entities[~np.isin(reader.state.type[entities], with_subtypes)]
    if len(unfit):
        example = reader.describe_one(int(unfit[0]))
        types = join_phrases(TypeNames(reader).of(allowed))
        raise HeadwaterError(f"{tag} applies only to {types}; {example.path} is a {example.type}.")


def assign(
    reader: CatalogReader,
    entities: Iterable[int],
    tag: Tag,
    options: AssignmentOptions,
    editor: Editor,
) -> int | None:
    """Put a tag on entities, or change its options there. Returns the revision, if any changed."""
    targets = reader.require_curatable(entities)
    values = asdict(checked_options(reader, tag, targets, options))
    with write_lock(wait=editor.wait):
        TagTree.load().get(tag.pk)  # it may have been deleted meanwhile
        existing = _open_assignments(tag, targets)
        unchanged = [each.entity_id for each in existing if _has_values(each, values)]
        to_write = np.setdiff1d(targets, unchanged)
        if not len(to_write):
            return None
        changed = len(existing) - len(unchanged)
        counts = Counts(added=len(to_write) - changed, changed=changed)
        summary = f"Put {tag} on {_entities_in_words(reader, to_write)}"
        revision = new_tag_revision(editor, summary, counts)
        _open_assignments(tag, to_write).update(until=revision)
        rows = [Assignment(entity_id=entity, tag=tag, **values) for entity in to_write.tolist()]
        Assignment.begin(revision, rows)
    return revision.id


def unassign(reader: CatalogReader, entities: Iterable[int], tag: Tag, editor: Editor) -> int:
    """Take a tag off entities that have it as their own. Returns the revision."""
    targets = reader.require_curatable(entities)
    in_words = _entities_in_words(reader, targets)
    with write_lock(wait=editor.wait):
        ending = _open_assignments(tag, targets)
        count = ending.count()
        if not count:
            raise HeadwaterError(
                f"{tag} is not on {in_words} itself. "
                "An inherited tag is removed at its origin, or blocked."
            )
        revision = new_tag_revision(editor, f"Took {tag} off {in_words}", Counts(removed=count))
        ending.update(until=revision)
    return revision.id


def _open_assignments(tag: Tag, entities: Ints) -> QuerySet[Assignment]:
    return Assignment.objects.filter(OPEN, tag=tag, entity__in=among(entities))


def _has_values(assignment: Assignment, values: Mapping[str, Any]) -> bool:
    return all(getattr(assignment, name) == value for name, value in values.items())


def _entities_in_words(reader: CatalogReader, entities: Ints) -> str:
    if len(entities) == 1:
        return reader.describe_one(int(entities[0])).label
    return pluralise(len(entities), "entity")


def check_block_target(reader: CatalogReader, target: BlockTarget) -> None:
    """Raise if the user may not set this block, or if its edge does not exist."""
    reader.require_visible([target.entity, *filter(None, (target.start, target.origin))])
    reader.require_curatable([target.entity])
    if target.start:
        edges = reader.state.rows.edges
        joins_them = (edges.start == target.start) & (edges.end == target.entity)
        if not (joins_them & reader.state.edge_is_live).any():
            raise NotFoundError("There is no edge from the one to the other.")


def block(reader: CatalogReader, target: BlockTarget, reason: str, editor: Editor) -> int | None:
    """Set a block, or give it a new reason. Returns the revision, if anything changed."""
    check_block_target(reader, target)
    with write_lock(wait=editor.wait):
        existing = _open_blocks(target)
        # An empty reason does not erase the stored one.
        unchanged = existing.filter(reason=reason) if reason else existing
        if unchanged.exists():
            return None
        counts = Counts(changed=1) if existing.exists() else Counts(added=1)
        revision = new_tag_revision(editor, f"Blocked {_block_in_words(reader, target)}", counts)
        existing.update(until=revision)
        Block.begin(revision, [Block(**_block_columns(target), reason=reason)])
    return revision.id


def unblock(reader: CatalogReader, target: BlockTarget, editor: Editor) -> int:
    """Lift a block. Returns the revision."""
    reader.require_visible([target.entity, *filter(None, [target.start])])
    reader.require_curatable([target.entity])
    in_words = _block_in_words(reader, target)
    with write_lock(wait=editor.wait):
        ending = _open_blocks(target)
        if not ending.exists():
            raise NotFoundError(f"There is no block of {in_words}.")
        revision = new_tag_revision(editor, f"Lifted the block of {in_words}", Counts(removed=1))
        ending.update(until=revision)
    return revision.id


def _open_blocks(target: BlockTarget) -> QuerySet[Block]:
    return Block.objects.filter(OPEN, **_block_columns(target))


def _block_columns(target: BlockTarget) -> dict[str, int | None]:
    return {f"{name}_id": value or None for name, value in asdict(target).items()}


def _block_in_words(reader: CatalogReader, target: BlockTarget) -> str:
    tag_name = TagTree.load().get(target.tag).name if target.tag else "every tag"
    end = reader.describe_one(target.entity).label
    if target.start:
        return f"{tag_name} from {reader.describe_one(target.start).label} to {end}"
    return f"{tag_name} at {end}"
