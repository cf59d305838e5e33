"""Entities as other catalogs' clients are shown them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Max, Min

from catalog.arrays import Ints, ints
from catalog.database.bulk import among
from catalog.entity import EntityInfo
from catalog.models import Claim, Revision
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role
from lineage.formats.moments import milliseconds


@dataclass(frozen=True)
class Shown:
    entity: EntityInfo
    facts: PropertySet
    created: int  # in milliseconds since 1970
    changed: int
    creator: str

    @property
    def role(self) -> Role:
        return Role.from_word(self.entity.role)

    def text(self, name: str) -> str:
        return ", ".join(self.facts.values.get(name, []))


def shown(reader: CatalogReader, entities: Ints | Sequence[int]) -> list[Shown]:
    ids = ints(entities)
    spans = (
        Claim.objects.filter(entity__in=among(ids))
        .values_list("entity")
        .annotate(Min("since"), Max("since"))
    )
    numbers = {entity: (first, last) for entity, first, last in spans}
    used = Revision.objects.filter(
        id__in=among(ints([n for pair in numbers.values() for n in pair]))
    )
    made = {
        id_: (milliseconds(at), by) for id_, at, by in used.values_list("id", "made_at", "author")
    }
    facts, found = reader.properties(ids), []
    for entity, info in zip(ids.tolist(), reader.describe(ids), strict=True):
        (created, creator), (changed, _) = (
            made.get(n, (0, "")) for n in numbers.get(entity, (0, 0))
        )
        found.append(Shown(info, facts[entity], created, changed, creator))
    return found
