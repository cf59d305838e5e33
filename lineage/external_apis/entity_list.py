"""Reads what other catalogs' clients are told of entities: properties, and times of change."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Max, Min

from catalog.arrays import Ids, ints
from catalog.database.bulk import among
from catalog.entity import EntityInfo
from catalog.models import Claim, Revision
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role
from lineage.formats.epoch_times import milliseconds


@dataclass(frozen=True)
class Timestamps:
    """When an entity was first and last claimed, in milliseconds since 1970, and first by whom."""

    created: int = 0
    changed: int = 0
    creator: str = ""


class EntityList:
    """Some entities in order. Each kind of detail is read for them all when first needed."""

    def __init__(self, reader: CatalogReader, entities: Ids) -> None:
        self._reader = reader
        self._ids = ints(entities)
        self._entities = reader.describe(self._ids) if len(self._ids) else []

    def __iter__(self) -> Iterator[EntityInfo]:
        return iter(self._entities)

    def __getitem__(self, position: int) -> EntityInfo:
        return self._entities[position]

    def properties(self, entity: EntityInfo) -> PropertySet:
        return self._properties[entity.id]

    def text(self, entity: EntityInfo, name: str) -> str:
        """The values of one property, as one text."""
        return ", ".join(self.properties(entity).values.get(name, []))

    def timestamps(self, entity: EntityInfo) -> Timestamps:
        """These are empty for an entity of which the user may know only the name."""
        return self._timestamps.get(entity.id, Timestamps())

    @cached_property
    def _properties(self) -> dict[int, PropertySet]:
        return self._reader.properties(self._ids)

    @cached_property
    def _timestamps(self) -> dict[int, Timestamps]:
        claims = Claim.objects.filter(entity__in=among(self._ids[self._reader.visible[self._ids]]))
        spans = list(claims.values_list("entity").annotate(Min("since"), Max("since")))
        numbers = ints([number for _, first, last in spans for number in (first, last)])
        revisions = Revision.objects.filter(id__in=among(numbers))
        times = {}
        authors = {}
        for number, made_at, author in revisions.values_list("id", "made_at", "author"):
            times[number] = milliseconds(made_at)
            authors[number] = author
        return {
            entity: Timestamps(created=times[first], changed=times[last], creator=authors[first])
            for entity, first, last in spans
        }


def last_known(
    reader: CatalogReader, entity: int
) -> tuple[EntityInfo, PropertySet, Timestamps] | None:
    """A vanished entity as it last was, or None if the user could not have seen it."""
    past = reader.with_vanished()
    if not past.can_see(entity):
        return None
    last = Claim.objects.filter(entity=entity, type__isnull=False).order_by("-id").first()
    if last is None:
        return None
    info = replace(past.describe_one(entity), type=last.type.name, role=Role(last.type.role).word)
    # The properties may hold code, and the reader lets no restricted user read what has vanished.
    is_readable = last.properties and past.can_read_code(entity)
    properties = PropertySet.from_text(last.properties.value if is_readable else "{}")
    return info, properties, Timestamps(creator=last.since.author)
