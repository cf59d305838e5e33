"""A few entities straight from their rows. A small write uses this, and not the whole snapshot."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from catalog.arrays import ints
from catalog.batch.properties import Properties, decode
from catalog.database.bulk import among
from catalog.models import Claim, Entity
from catalog.snapshot.loader import claim_precedence
from catalog.vocabulary import Role, Strength


@dataclass(frozen=True)
class Record:
    id: int
    parent: int
    name: str
    type: str  # its last one, if it has vanished
    role: Role
    is_claimed: bool  # then it lives, if its parent does
    declarers: set[str]
    by_source: dict[str, Properties]  # the one that ranks highest comes last

    @property
    def properties(self) -> Properties:
        return {name: values for said in self.by_source.values() for name, values in said.items()}


def records_of(entities: Iterable[int]) -> dict[int, Record]:
    """They pass no gate."""
    if not len(ids := ints(list(entities))):
        return {}
    claims = defaultdict(list)
    related = Claim.objects.filter(entity__in=among(ids)).select_related(
        "source", "type", "properties"
    )
    for claim in related.order_by("id"):
        claims[claim.entity_id].append(claim)
    if any(sum(claim.until_id is None for claim in own) > 1 for own in claims.values()):
        ranks = claim_precedence()
        for own in claims.values():
            own.sort(
                key=lambda claim: ranks[claim.source_id, claim.strength] * (not claim.until_id)
            )
    rows = Entity.objects.filter(id__in=among(ids)).values_list("id", "parent", "name__value")
    return {id_: _record(id_, parent or 0, name, claims[id_]) for id_, parent, name in rows}


def _record(entity: int, parent: int, name: str, claims: list[Claim]) -> Record:
    standing = [claim for claim in claims if claim.until_id is None]
    declarers = {claim.source.name for claim in standing if claim.strength == Strength.DECLARES}
    was_declared = any(claim.strength == Strength.DECLARES for claim in claims)
    is_mentioned = any(claim.strength == Strength.MENTIONS for claim in standing)
    types = [claim.type for claim in (*claims, *standing) if claim.type]
    return Record(
        entity,
        parent,
        name,
        types[-1].name if types else "",
        Role(types[-1].role) if types else Role.CONTAINER,
        bool(declarers) or (is_mentioned and not was_declared),
        declarers,
        {c.source.name: decode(c.properties.value) if c.properties else {} for c in standing},
    )
