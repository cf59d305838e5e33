"""Puts tags and blocks on entities, and takes them off. Each change is one revision, or none."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date
from typing import Any

import numpy as np
from django.db.models import QuerySet

from catalog.arrays import Ids, Ints, ints
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, NotFoundError
from catalog.models import Assignment, AttributeDefinition, Block, Tag
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.read.types import TypeNames
from catalog.types.attributes import checked_values
from catalog.types.tree import TypeTree
from catalog.words import join_phrases, pluralise
from catalog.write.counts import Counts
from catalog.write.editor import Editor, new_tag_revision
from catalog.write.revision import end_rows


@dataclass(frozen=True)
class AssignmentOptions:
    """The fields of an `Assignment` that whoever makes it may choose."""

    propagates: bool = True
    automatic: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)


EVERY_OPTION = ("propagates", "valid_from", "valid_until", "attributes")


@dataclass(frozen=True)
class Tagging:
    """A tag to put on some entities.

    Where it is on already, the options that `keep` names stay as they are. If it names the
    attributes, the given ones are set and the others stay.
    """

    entities: Iterable[int]
    tag: Tag
    options: AssignmentOptions
    keep: Collection[str] = ()


@dataclass(frozen=True)
class BlockTarget:
    """Where a block sits, and what it stops: the ids of a `Block`'s columns, with 0 for none."""

    entity: int
    start: int = 0
    tag: int = 0
    origin: int = 0


def _checked(
    options: AssignmentOptions, definitions: list[AttributeDefinition]
) -> AssignmentOptions:
    """Return the options with their attributes converted, or raise if they do not fit."""
    if options.valid_from and options.valid_until and options.valid_until < options.valid_from:
        raise HeadwaterError("The validity period ends before it starts.")
    return replace(options, attributes=checked_values(definitions, options.attributes))


def checked_options(
    reader: CatalogReader, tag: Tag, entities: Ids, options: AssignmentOptions
) -> AssignmentOptions:
    """Return the options with their attributes converted, or raise if the tag cannot go there."""
    _check_applies_to(reader, tag, ints(entities))
    return _checked(options, TagTree.load().attributes_of(tag))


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
    keep: Collection[str] = (),
) -> int | None:
    """Put a tag on entities, or change its options there. Returns the revision, if any changed."""
    return assign_all(reader, [Tagging(entities, tag, options, keep)], editor)


def assign_all(reader: CatalogReader, taggings: Sequence[Tagging], editor: Editor) -> int | None:
    """Make all these assignments in one revision, or none of them if one is refused."""
    with write_lock(wait=editor.wait):
        starting: list[Assignment] = []
        ending: list[Assignment] = []
        for tagging in taggings:
            TagTree.load().get(tagging.tag.pk)  # it may have been deleted meanwhile
            wanted = options_after(reader, tagging, reader.require_curatable(tagging.entities))
            existing = _open_assignments(tagging.tag, ints(list(wanted)))
            unchanged = {
                row.entity_id for row in existing if _options_of(row) == wanted[row.entity_id]
            }
            ending += [row for row in existing if row.entity_id not in unchanged]
            starting += [
                Assignment(entity_id=entity, tag=tagging.tag, **vars(options))
                for entity, options in wanted.items()
                if entity not in unchanged
            ]
        if not starting:
            return None
        changed = len({(row.entity_id, row.tag_id) for row in ending})
        counts = Counts(added=len(starting) - changed, changed=changed)
        names = join_phrases(list(dict.fromkeys(row.tag.name for row in starting)))
        entities = np.unique([row.entity_id for row in starting])
        summary = f"Put {names} on {_entities_in_words(reader, entities)}"
        revision = new_tag_revision(editor, summary, counts)
        end_rows(Assignment, ints([row.id for row in ending]), revision)
        Assignment.begin(revision, starting)
    return revision.id


def options_after(
    reader: CatalogReader, tagging: Tagging, entities: Ids
) -> dict[int, AssignmentOptions]:
    """The checked options that each of these entities would have. Raises if some do not fit."""
    tag = tagging.tag
    _check_applies_to(reader, tag, ints(entities))
    definitions = TagTree.load().attributes_of(tag)
    wanted = {}
    if tagging.keep:
        # People's own assignment comes last, and so wins over one that a source made.
        for row in _open_assignments(tag, ints(entities)).order_by("-automatic"):
            wanted[row.entity_id] = _checked(_with_kept(tagging, row, definitions), definitions)
    if new := [entity for entity in ints(entities).tolist() if entity not in wanted]:
        wanted |= dict.fromkeys(new, _checked(tagging.options, definitions))
    return wanted


def _with_kept(
    tagging: Tagging, row: Assignment, definitions: list[AttributeDefinition]
) -> AssignmentOptions:
    kept = {name: getattr(row, name) for name in tagging.keep}
    if "attributes" in kept:
        defined = {each.name: row.attributes.get(each.name) for each in definitions}
        kept["attributes"] = {**defined, **tagging.options.attributes}
    return replace(tagging.options, **kept)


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


def _options_of(assignment: Assignment) -> AssignmentOptions:
    values = {each.name: getattr(assignment, each.name) for each in fields(AssignmentOptions)}
    return AssignmentOptions(**values)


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
