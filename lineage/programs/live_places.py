"""Places that are read from their rows one name at a time."""

from collections.abc import Iterable

from django.db.models import Q

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.entities.records import Record, records_of
from catalog.entities.texts import texts_like
from catalog.history.models import OPEN
from catalog.history.redirects import Redirects
from catalog.models import Entity, Redirect, Text
from catalog.vocabulary import Role
from lineage.formats.places import Place, Places


class LivePlaces(Places):
    def __init__(self) -> None:
        super().__init__()
        self._records: dict[int, Record] = {}
        self._named: dict[tuple[Place, str], list[tuple[str, Place]]] = {}

    def record(self, place: Place) -> Record | None:
        """None for a place that does not live."""
        lives = place.parent is self.root or (place.parent and self.record(place.parent))
        found = self._records.get(place.id) if lives else None
        return found if found and found.is_claimed else None

    def living(self, entity: int) -> Place | None:
        self._load([entity])
        place = self._by_id.get(entity)
        return place if place and self.record(place) else None

    def children(self, parent: Place) -> list[Place]:
        ids = (
            list(
                Entity.objects.filter(parent=parent.id).order_by("id").values_list("id", flat=True)
            )
            if parent.id
            else []
        )
        self._load(ids)
        return list(filter(None, map(self.living, ids)))

    def _alike(self, parent: Place, name: str) -> list[tuple[str, Place]]:
        key = parent, name.casefold()
        if key not in self._named:
            self._named[key] = list(self._read_alike(*key)) if self._is_stored(parent) else []
        return self._named[key]

    def _read_alike(self, parent: Place, name: str) -> Iterable[tuple[str, Place]]:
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
                place = self.living(int(Redirects.standing().follow(ints([entity]))[0]))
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
                Place(parent, record.name, record.type, role, record.id, bool(record.declarers)),
            )
