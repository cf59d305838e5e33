"""The tags that exist, with their parents and kinds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from catalog.errors import NotFoundError, quoted
from catalog.models import AttributeDefinition, Tag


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

    def ancestors(self, tag: int | None) -> list[int]:
        return (
            [tag, *self.ancestors(self.by_id[tag].parent_id)] if tag and tag in self.by_id else []
        )

    def family(self, tag: int) -> list[int]:
        """It and its kinds."""
        return self._families.get(tag, [])

    @cached_property
    def _families(self) -> dict[int, list[int]]:
        families: dict[int, list[int]] = {}
        for tag in self.by_id:
            for above in self.ancestors(tag):
                families.setdefault(above, []).append(tag)
        return families

    def in_order(self, parent: int | None = None, depth: int = 0) -> Iterator[tuple[Tag, int]]:
        for tag in self.by_id.values():
            if tag.parent_id == parent:
                yield tag, depth
                yield from self.in_order(tag.pk, depth + 1)

    def attributes_of(self, tag: Tag) -> list[AttributeDefinition]:
        """Its ancestors' too; of two with one name, the nearer."""
        above = [self.by_id[each] for each in self.ancestors(tag.parent_id)]
        owners = [*reversed(above), *([tag] if tag.pk else [])]
        return list({d.name: d for owner in owners for d in owner.attributes.all()}.values())
