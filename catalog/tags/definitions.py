"""The tags that exist, and making and changing them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.core.exceptions import ValidationError

from catalog.access.audit import audit
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, NotFoundError, quoted
from catalog.history.models import OPEN
from catalog.history.people import Editor
from catalog.models import Assignment, AttributeDefinition, EntityType, Tag
from catalog.types.attributes import check_definitions, checked_values


@dataclass(frozen=True)
class TagTree:
    by_id: dict[int, Tag]

    @classmethod
    def load(cls, at: int | None = None) -> "TagTree":
        """The kinds of a deleted tag count as kinds of its parent."""
        every = {tag.pk: tag for tag in Tag.objects.all()}
        existing = {
            tag.pk: tag
            for tag in every.values()
            if tag.deleted_in_id is None or (at is not None and tag.deleted_in_id > at)
        }
        for tag in existing.values():
            while tag.parent_id and tag.parent_id not in existing:
                tag.parent_id = every[tag.parent_id].parent_id
        return cls(existing)

    def find(self, name: str) -> Tag | None:
        wanted = name.strip().casefold()
        return next((tag for tag in self.by_id.values() if tag.name.casefold() == wanted), None)

    def named(self, name: str) -> Tag:
        if tag := self.find(name):
            return tag
        known = ", ".join(tag.name for tag in list(self.by_id.values())[:30])
        raise NotFoundError(f"There is no tag {quoted(name)}. There are: {known}.")

    def get(self, tag_id: int) -> Tag:
        if tag_id not in self.by_id:
            raise NotFoundError("There is no such tag.")
        return self.by_id[tag_id]

    def with_above(self, tag: int | None) -> list[int]:
        return (
            [tag, *self.with_above(self.by_id[tag].parent_id)] if tag and tag in self.by_id else []
        )

    def family(self, tag: int) -> list[int]:
        """It and its kinds."""
        return self._families.get(tag, [])

    @cached_property
    def _families(self) -> dict[int, list[int]]:
        families: dict[int, list[int]] = {}
        for tag in self.by_id:
            for above in self.with_above(tag):
                families.setdefault(above, []).append(tag)
        return families

    def in_order(self, parent: int | None = None, depth: int = 0) -> Iterator[tuple[Tag, int]]:
        for tag in self.by_id.values():
            if tag.parent_id == parent:
                yield tag, depth
                yield from self.in_order(tag.pk, depth + 1)

    def attributes_of(self, tag: Tag) -> list[AttributeDefinition]:
        """Its ancestors' too; of two with one name, the nearer."""
        above = [self.by_id[each] for each in self.with_above(tag.parent_id)]
        owners = [*reversed(above), *([tag] if tag.pk else [])]
        return list({d.name: d for owner in owners for d in owner.attributes.all()}.values())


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
    with write_lock(patient=editor.patient):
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
        (tag.pk in tags.with_above(tag.parent_id), "A tag cannot be a kind of itself."),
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
