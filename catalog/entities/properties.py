"""An entity's properties, each taken whole from the source that ranks highest."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.batch.properties import Properties, decode
from catalog.database.bulk import among
from catalog.history.models import standing_at
from catalog.models import Claim
from catalog.snapshot.loading import claim_precedence
from catalog.vocabulary import DESCRIPTION, SOURCE_CODE, Strength

# What scanners and catalogs call the properties that pages show in places of their own.
_DESCRIPTION_NAMES = (DESCRIPTION, "comment", "comments", "remarks", "definition")
_DATA_TYPE_NAMES = ("column_type", "data_type", "datatype", "data type", "type")
_ORDER_NAMES = ("order", "position", "ordinal_position", "ordinal")
_OWNER_NAMES = ("owner", "owners", "data owner", "data_owner")


@dataclass(frozen=True)
class Facts:
    """The properties of one entity."""

    values: Properties

    def named(self, *names: str) -> list[str]:
        """The values of the first of these names that is present, in any letter case."""
        folded = {name.casefold(): values for name, values in self.values.items()}
        return next((folded[name] for name in names if name in folded), [])

    @property
    def description(self) -> str:
        return "\n\n".join(self.named(*_DESCRIPTION_NAMES))

    @property
    def data_type(self) -> str:
        return ", ".join(self.named(*_DATA_TYPE_NAMES))

    @property
    def owners(self) -> list[str]:
        return [owner for owner in self.named(*_OWNER_NAMES) if owner]

    @property
    def source_code(self) -> str:
        return "\n\n".join(self.values.get(SOURCE_CODE, []))

    @property
    def order(self) -> int | None:
        given = self.named(*_ORDER_NAMES)
        return int(given[0]) if given and given[0].isdecimal() and len(given[0]) < 10 else None

    def as_json(self) -> dict[str, Any]:
        return {name: v[0] if len(v) == 1 else v for name, v in sorted(self.values.items())}


def _standing_claims(view: View, entities: Ints) -> QuerySet[Claim]:
    readable = entities[view.visible[entities]]
    return Claim.objects.filter(standing_at(view.snapshot.revision), entity__in=among(readable))


def facts_of(view: View, entities: Ints) -> dict[int, Facts]:
    """Without script text, which `lineage.details` guards by what the script joins."""
    facts = facts_with_code(view, entities)
    for found in facts.values():
        found.values.pop(SOURCE_CODE, None)
    return facts


def facts_with_code(view: View, entities: Ints) -> dict[int, Facts]:
    claims = _standing_claims(view, entities).filter(properties__isnull=False)
    rows = list(claims.values_list("entity", "source", "strength", "properties__value"))
    if len({entity for entity, *_ in rows}) < len(rows):
        precedence = claim_precedence()
        rows.sort(key=lambda row: precedence[row[1], row[2]])
    merged: dict[int, Properties] = defaultdict(dict)
    for entity, _, _, text in rows:
        merged[entity] |= decode(text)
    return {entity: Facts(merged[entity]) for entity in entities.tolist()}


@dataclass(frozen=True)
class Attribution:
    source: str
    strength: str
    since: int


def who_says_so(view: View, entity: int) -> list[Attribution]:
    if view.restricted:  # a source's name may be that of something hidden
        return []
    claims = _standing_claims(view, ints([entity])).order_by("-strength", "source__name")
    return [
        Attribution(source, Strength(strength).word, since)
        for source, strength, since in claims.values_list("source__name", "strength", "since")
    ]
