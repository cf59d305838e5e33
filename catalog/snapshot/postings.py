"""From texts to the entities that use them, for one snapshot."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Min

from catalog.arrays import NO_ROW, Groups, Ints, ints, pick
from catalog.database.bulk import read_columns
from catalog.models import SearchText
from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.loader import Snapshot, claim_precedence
from catalog.snapshot.state import State, winning_claims


@dataclass(frozen=True)
class Postings:
    entities_by_name: Groups
    claims_by_properties: Groups
    letters: Ints  # of each text
    owner_holder: Ints  # of each entity: itself or its nearest ancestor that names an owner
    owners: Ints  # of each entity: a SearchText that lists those owners
    owner_lists: Ints  # the distinct values of that


_postings = ArrayCache("postings", Postings)


def postings_of(snapshot: Snapshot) -> Postings:
    return snapshot.derived(_postings, lambda: _build(snapshot.state))


def _build(state: State) -> Postings:
    entities, claims = state.rows.entities, state.rows.claims
    size = int(max(entities.name.max(), claims.properties.max(initial=0))) + 1
    texts = SearchText.objects.filter(id__lt=size)
    letters = np.zeros(size, np.int32)
    ids, lengths = read_columns(texts, "id", "letters")
    letters[ids] = lengths

    owning = texts.exclude(owners="")
    first_alike = dict(owning.values_list("owners").annotate(first=Min("id")))
    owners_of_text = np.zeros(size, np.int32)
    for text_id, listed in owning.values_list("id", "owners"):
        owners_of_text[text_id] = first_alike[listed]
    owners_of_claim = owners_of_text[claims.properties]
    naming = np.flatnonzero(owners_of_claim)
    winner = winning_claims(claims, naming, claim_precedence(), len(entities))
    holder = np.where(winner == NO_ROW, 0, entities.id)
    for level in state.tree.levels() if len(naming) else ():
        holder[level] = np.where(holder[level], holder[level], holder[entities.parent[level]])

    return Postings(
        entities_by_name=Groups.by(entities.name, size),
        claims_by_properties=Groups.by(claims.properties, size),
        letters=letters,
        owner_holder=holder,
        owners=pick(owners_of_claim, winner, 0)[holder],
        owner_lists=ints(list(first_alike.values())),
    )
