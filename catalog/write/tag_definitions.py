"""The tags that exist, and making and changing them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError

from catalog.access.audit import audit
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.models import Assignment, AttributeDefinition, EntityType, Tag
from catalog.models.history import OPEN
from catalog.read.tags import TagTree
from catalog.types.attributes import check_definitions, checked_values
from catalog.write.editor import Editor


@dataclass(frozen=True)
class TagDraft:
    name: str
    colour: str = Tag.Colour.BLUE
    description: str = ""
    parent: Tag | None = None
    applies_to: Sequence[EntityType] = ()
    attributes: Sequence[AttributeDefinition] = field(default_factory=list)


def define_tag(draft: TagDraft, editor: Editor, tag: Tag | None = None) -> Tag:
    """Makes a tag, or changes `tag`."""
    is_new, tag = tag is None, tag or Tag()
    with write_lock(wait=editor.wait):
        tags = TagTree.load()
        tag.name, tag.colour, tag.description = draft.name.strip(), draft.colour, draft.description
        tag.parent = draft.parent
        _check(tag, draft, tags)
        tag.save()
        tag.applies_to.set(draft.applies_to)
        tag.attributes.all().delete()
        tag.attributes.set(AttributeDefinition.objects.bulk_create(draft.attributes))
        _check_stored_values(tag)
    audit(editor.name, f"{'Made' if is_new else 'Changed'} the tag {tag}")
    return tag


def _check(tag: Tag, draft: TagDraft, tags: TagTree) -> None:
    try:
        tag.clean_fields(exclude=["deleted_in", "parent"])
    except ValidationError as error:
        causes = " ".join(
            f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items()
        )
        raise HeadwaterError(f"This tag cannot be saved. {causes}") from None
    check_definitions(draft.attributes)
    other = tags.find(tag.name)
    for is_wrong, message in (
        (not tag.name.isprintable(), "A tag's name must be printable."),
        (other and other.pk != tag.pk, f"There is already a tag {quoted(tag.name)}."),
        (tag.pk in tags.ancestors(tag.parent_id), "A tag cannot be a kind of itself."),
    ):
        if is_wrong:
            raise HeadwaterError(message)


def _check_stored_values(changed: Tag) -> None:
    """A dropped attribute's values stay as they are; the others must still fit."""
    tags = TagTree.load()
    for tag in map(tags.get, tags.family(changed.pk)):
        definitions = tags.attributes_of(tag)
        stored = Assignment.objects.filter(OPEN, tag=tag).values_list("attributes", flat=True)
        for values in stored.distinct():
            try:
                checked_values(definitions, {d.name: values.get(d.name) for d in definitions})
            except HeadwaterError as error:
                raise HeadwaterError(
                    f"An entity that has {tag} would no longer fit. {error}"
                ) from None
