"""Makes, changes and deletes tags."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from catalog.access.audit import audit
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.models import Assignment, AttributeDefinition, Block, EntityType, Tag
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.types.attributes import check_definitions, checked_values
from catalog.write.counts import Counts
from catalog.write.editor import Editor, new_tag_revision


@dataclass(frozen=True)
class TagDraft:
    """A tag's whole definition, before it is checked and saved."""

    name: str
    colour: str = Tag.Colour.BLUE
    description: str = ""
    parent: Tag | None = None
    applies_to: Sequence[EntityType] = ()
    attributes: Sequence[AttributeDefinition] = ()


def check_may_change_tags(reader: CatalogReader) -> None:
    """Refuse a restricted user: a tag's definition also binds the entities hidden from them."""
    reader.require_whole_catalog("change a tag")


def check_may_delete_tags(reader: CatalogReader) -> None:
    reader.require_whole_catalog("delete a tag")


def define_tag(draft: TagDraft, editor: Editor, stored: Tag | None = None) -> Tag:
    """Make a tag, or replace the definition of `stored`, which a restricted user may not do."""
    if stored:
        _check_editor_may_change_tags(editor)
    tag = stored or Tag()
    tag.name = draft.name.strip()
    tag.colour = draft.colour
    tag.description = draft.description
    tag.parent = draft.parent
    with write_lock(wait=editor.wait):
        _check_definition(tag, draft.attributes)
        tag.save()
        tag.applies_to.set(draft.applies_to)
        tag.attributes.all().delete()
        tag.attributes.set(AttributeDefinition.objects.bulk_create(draft.attributes))
        _check_assignments_still_fit(tag)
    audit(editor.name, f"{'Changed' if stored else 'Made'} the tag {tag}")
    return tag


def _check_editor_may_change_tags(editor: Editor) -> None:
    if editor.user:
        check_may_change_tags(CatalogReader.for_user(editor.user))


def _check_definition(tag: Tag, attributes: Sequence[AttributeDefinition]) -> None:
    try:
        tag.clean_fields(exclude=["deleted_in", "parent"])
    except ValidationError as error:
        causes = [f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items()]
        raise HeadwaterError(f"This tag cannot be saved. {' '.join(causes)}") from None
    check_definitions(attributes)
    if not tag.name.isprintable():
        raise HeadwaterError("A tag's name must be printable.")
    tags = TagTree.load()
    namesake = tags.find(tag.name)
    if namesake and namesake.pk != tag.pk:
        raise HeadwaterError(f"There is already a tag {quoted(tag.name)}.")
    if tag.pk in tags.ancestors(tag.parent_id):
        raise HeadwaterError("A tag cannot be a kind of itself.")


def _check_assignments_still_fit(changed: Tag) -> None:
    """Raise if an assignment of the tag, or of a kind of it, no longer fits its attributes."""
    tags = TagTree.load()
    for tag in map(tags.get, tags.family(changed.pk)):
        definitions = tags.attributes_of(tag)
        assignments = Assignment.objects.filter(OPEN, tag=tag)
        for values in assignments.values_list("attributes", flat=True).distinct():
            # The values of a dropped attribute stay as they are.
            still_defined = {each.name: values.get(each.name) for each in definitions}
            try:
                checked_values(definitions, still_defined)
            except HeadwaterError as error:
                message = f"An entity that has {tag} would no longer fit. {error}"
                raise HeadwaterError(message) from None


def delete_tag(reader: CatalogReader, tag: Tag, editor: Editor) -> int:
    """Delete a tag, and end its assignments and blocks. Its kinds move up to its parent."""
    check_may_delete_tags(reader)
    summary = f"Deleted the tag {tag}"
    with write_lock(wait=editor.wait):
        assignments = Assignment.objects.filter(OPEN, tag=tag)
        blocks = Block.objects.filter(OPEN, tag=tag)
        counts = Counts(removed=assignments.count() + blocks.count())
        revision = new_tag_revision(editor, summary, counts)
        assignments.update(until=revision)
        blocks.update(until=revision)
        Tag.objects.filter(pk=tag.pk).update(deleted_in=revision)
    audit(editor.name, summary)
    return revision.id
