"""An entity's properties, each taken whole from the source that ranks highest."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import QuerySet

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.batch.properties import Properties, decode
from catalog.database.bulk import among
from catalog.entities.facts import Facts
from catalog.history.models import standing_at
from catalog.models import Claim
from catalog.snapshot.loading import claim_precedence
from catalog.vocabulary import ERROR, SOURCE_CODE, WARNING, Strength


def _standing_claims(view: View, entities: Ints) -> QuerySet[Claim]:
    readable = entities[view.visible[entities]]
    return Claim.objects.filter(standing_at(view.snapshot.revision), entity__in=among(readable))


def facts_of(view: View, entities: Ints) -> dict[int, Facts]:
    """Without script text and what quotes it, which `lineage.details` guards."""
    facts = facts_with_code(view, entities)
    for found in facts.values():
        for name in (SOURCE_CODE, ERROR, WARNING) if view.restricted else (SOURCE_CODE,):
            found.values.pop(name, None)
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
