"""Places that are read from their rows one name at a time."""

from collections.abc import Iterable

from django.db.models import Q

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.database.texts import texts_like
from catalog.models import Entity, Redirect, Text
from catalog.models.history import OPEN
from catalog.read.lookup import SnapshotLookup
from catalog.read.reader import CatalogReader
from catalog.read.rows import Record, records_of
from catalog.snapshot.redirects import Redirects
from catalog.vocabulary import Role
from lineage.formats.resolver import EntityNode, EntityResolver


class RowResolver(EntityResolver):
    def __init__(self) -> None:
        super().__init__()
        self._records: dict[int, Record] = {}
        self._named: dict[tuple[EntityNode, str], list[tuple[str, EntityNode]]] = {}

    def record(self, place: EntityNode) -> Record | None:
        """None for a place that does not live."""
        lives = place.parent is self.root or (place.parent and self.record(place.parent))
        found = self._records.get(place.id) if lives else None
        return found if found and found.is_claimed else None

    def living(self, entity: int) -> EntityNode | None:
        self._load([entity])
        place = self._by_id.get(entity)
        return place if place and self.record(place) else None

    def children(self, parent: EntityNode) -> list[EntityNode]:
        ids = (
            list(
                Entity.objects.filter(parent=parent.id).order_by("id").values_list("id", flat=True)
            )
            if parent.id
            else []
        )
        self._load(ids)
        return list(filter(None, map(self.living, ids)))

    def _alike(self, parent: EntityNode, name: str) -> list[tuple[str, EntityNode]]:
        key = parent, name.casefold()
        if key not in self._named:
            self._named[key] = list(self._read_alike(*key)) if self._is_stored(parent) else []
        return self._named[key]

    def _read_alike(self, parent: EntityNode, name: str) -> Iterable[tuple[str, EntityNode]]:
        texts = {
            id_: text
            for text, id_ in texts_like(Text.Kind.NAME, [name]).items()
            if text.casefold() == name
        }
        rows = (
            list(
                Entity.objects.filter(
                    Q(parent=parent.id or None), name__in=among(ints(list(texts)))
                ).values_list("id", "name")
            )
            if texts
            else []
        )
        for entity, text in rows:
            place = self.living(entity)
            if not place and Redirect.objects.filter(OPEN, old=entity).exists():
                place = self.living(int(Redirects.load().follow(ints([entity]))[0]))
            if place:
                yield texts[text], place

    def _load(self, entities: list[int]) -> None:
        found = records_of(entity for entity in entities if entity not in self._by_id)
        if found:
            self._load([record.parent for record in found.values()])
        for record in found.values():
            parent = self._by_id[record.parent]
            role = Role.PROCESS if parent.role == Role.PROCESS else record.role
            self._records[record.id] = record
            self._by_id.setdefault(
                record.id,
                EntityNode(
                    parent, record.name, record.type, role, record.id, bool(record.declarers)
                ),
            )


def resolver_for(reader: CatalogReader) -> EntityResolver:
    return EntityResolver(SnapshotLookup(lambda: reader))
