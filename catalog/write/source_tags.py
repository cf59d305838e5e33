"""The tags that a source puts on entities. They come and go with its claims."""

from collections.abc import Sequence
from dataclasses import dataclass

from catalog.arrays import Ints, ints
from catalog.batch import TagRow
from catalog.database.bulk import among
from catalog.models import Assignment, Revision, Tag
from catalog.models.history import OPEN
from catalog.write.counts import Counts

_NAME_LENGTH = 100


@dataclass(frozen=True)
class TagChange:
    starting: list[tuple[int, TagRow]]
    ending: list[int]

    @classmethod
    def of(cls, rows: Sequence[TagRow], ids: Ints, source: int, *, add: bool) -> "TagChange":
        if add and not rows:
            return cls([], [])
        wanted = {(int(ids[row.owner]), _key(row.name)): row for row in rows if _key(row.name)}
        ending = []
        for own in Assignment.objects.filter(OPEN, source=source).select_related("tag"):
            key = own.entity_id, _key(own.tag.name)
            row = wanted.get(key)
            if row and (row.propagates, row.attributes) == (own.propagates, own.attributes):
                del wanted[key]
            elif row or not add:
                ending.append(own.id)
        return cls([(entity, row) for (entity, _), row in wanted.items()], ending)

    @property
    def counts(self) -> Counts | None:
        added, removed = len(self.starting), len(self.ending)
        return Counts(added=added, removed=removed) if added or removed else None

    def write(self, revision: Revision) -> None:
        Assignment.objects.filter(id__in=among(ints(self.ending))).update(until=revision)
        tags = {_key(tag.name): tag for tag in Tag.objects.filter(deleted_in=None)}

        def tag_named(name: str, parent: str = "") -> Tag:
            if _key(name) not in tags:
                above = tag_named(parent) if "" != _key(parent) != _key(name) else None
                tags[_key(name)] = Tag.objects.create(
                    name=_fitted(name), parent=above, colour=Tag.Colour.GREY
                )
            return tags[_key(name)]

        starting = [
            Assignment(
                entity_id=entity,
                tag=tag_named(row.name, row.parent),
                propagates=row.propagates,
                automatic=True,
                attributes=dict(row.attributes),
            )
            for entity, row in self.starting
        ]
        Assignment.begin(revision, starting)


def _fitted(name: str) -> str:
    return "".join(c if c.isprintable() else " " for c in name).strip()[:_NAME_LENGTH].strip()


def _key(name: str) -> str:
    return _fitted(name).casefold()
