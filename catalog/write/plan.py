"""Working out what a batch would change, without writing anything."""

import numpy as np
from django.db.models import Max, QuerySet

from catalog.arrays import NO_ROW, Ints, ints, pick, rows_among
from catalog.batch.distinct import DistinctBatch
from catalog.database.bulk import among, read_rows
from catalog.models import Claim, Edge, EntityType, Text
from catalog.models.history import OPEN
from catalog.snapshot.loader import load_snapshot
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.rows import ClaimRows, EdgeRows, RedirectRows
from catalog.types.roles import roles_of_types
from catalog.vocabulary import Retraction, Strength
from catalog.write.difference import Accumulator, Difference, compare
from catalog.write.duplicates import folded_claims, folded_edges, placed
from catalog.write.identity import Matcher, stored_below
from catalog.write.revision import Plan
from catalog.write.texts import TextNumbering


def make_plan(
    batch: DistinctBatch, source_id: int, *, add: bool, overwrite: bool, is_small: bool
) -> tuple[Plan, Ints]:
    """The plan, and the id of each row of the batch as it was given."""
    own_claims = Claim.objects.filter(OPEN, source=source_id)
    own_edges = Edge.objects.filter(OPEN, source=source_id)
    texts = TextNumbering()
    type_ids, role_of_type, new_types = _number_types(batch)
    types = type_ids[batch.entities.type]
    names = texts.ids(Text.Kind.NAME, batch.names)[batch.entities.name]
    # A big batch is compared with the rows as they stand in memory, usually already mapped.
    ledger = None if add or is_small else load_snapshot().state.rows
    stored = ledger.entities[1:] if ledger else None
    matcher = Matcher(batch, names, types, role_of_type, own_claims if add else None, stored)
    matched = matcher.match(Redirects.load())
    ids = matched.ids

    entity_sets = texts.ids(Text.Kind.ENTITY_PROPERTIES, batch.entity_property_sets)
    edge_sets = texts.ids(Text.Kind.EDGE_PROPERTIES, batch.edge_property_sets)
    claims = _wanted_claims(batch, source_id, ids, types, entity_sets)
    edges = _wanted_edges(batch, source_id, ids, edge_sets)
    taken_back = edges[batch.edges.retracted == 1]
    edges = edges[batch.edges.retracted == 0] if len(taken_back) else edges
    if (ids != matched.as_named).any():
        parent = np.append(load_snapshot().state.tree.parent, matched.new_entities.parent)
        roots = ids[_roots(batch)][batch.entities.strength > Strength.REFERS]
        claims = folded_claims(placed(claims, roots, parent), texts)
        edges = folded_edges(edges, texts)
    if add:
        accumulator, retracted = Accumulator(texts, overwrite), _retracted(batch, ids)
        dropped = np.append(retracted, ids[batch.entities.retracts == Retraction.CLAIM])
        claim_difference = _add_claims(own_claims, claims, dropped, accumulator)
        edge_difference = _add_edges(own_edges, edges, taken_back, retracted, accumulator)
    elif ledger is None:
        claim_difference = compare(read_rows(own_claims, ClaimRows), claims)
        edge_difference = compare(read_rows(own_edges, EdgeRows), edges)
    else:
        claim_difference = compare(ledger.claims[ledger.claims.source == source_id], claims)
        edge_difference = compare(ledger.edges[ledger.edges.source == source_id], edges)
    redirects = Difference.of(RedirectRows.none(), matched.ended_redirects)
    plan = Plan(
        claim_difference, edge_difference, redirects, matched.new_entities, texts, new_types
    )
    return plan, ids[batch.entity_of_row]


def _number_types(batch: DistinctBatch) -> tuple[Ints, Ints, list[EntityType]]:
    """The id of each of the batch's types, the role of every id, and the types that are new."""
    known = {entity_type.name: entity_type for entity_type in EntityType.objects.all()}
    roles = roles_of_types(batch, {name: stored.role for name, stored in known.items()})
    last_id = EntityType.objects.aggregate(last=Max("id"))["last"] or 0
    new: list[EntityType] = []
    for name, role in zip(batch.types, roles.tolist(), strict=True):
        if name not in known:
            known[name] = EntityType(id=last_id + len(new) + 1, name=name, role=role)
            new.append(known[name])
    role_of_type = np.full(last_id + len(new) + 1, NO_ROW, np.int32)
    role_of_type[[t.id for t in known.values()]] = [t.role for t in known.values()]
    return ints([known[name].id for name in batch.types]), role_of_type, new


def _roots(batch: DistinctBatch) -> Ints:
    root = np.arange(len(batch.entities))
    for level in batch.levels[1:]:
        root[level] = root[batch.entities.parent[level]]
    return root


def _wanted_claims(
    batch: DistinctBatch, source_id: int, ids: Ints, types: Ints, property_sets: Ints
) -> ClaimRows:
    entities = batch.entities
    says_what_it_is = entities.strength > Strength.ANNOTATES
    claims = ClaimRows(
        id=np.zeros(len(entities), np.int32),
        source=np.full(len(entities), source_id, np.int32),
        properties=pick(property_sets, entities.properties, 0),
        entity=ids,
        strength=entities.strength,
        type=types * says_what_it_is,
        provider=ids[entities.provider] * (says_what_it_is | (entities.parent == NO_ROW)),
    )
    return claims[entities.strength > Strength.REFERS]


def _wanted_edges(batch: DistinctBatch, source_id: int, ids: Ints, property_sets: Ints) -> EdgeRows:
    edges = batch.edges
    return EdgeRows(
        id=np.zeros(len(edges), np.int32),
        source=np.full(len(edges), source_id, np.int32),
        properties=pick(property_sets, edges.properties, 0),
        start=ids[edges.start],
        end=ids[edges.end],
        kind=edges.kind,
        via=pick(ids, edges.via, 0),
        complete=edges.complete,
        hidden=edges.hidden,
    )


def _retracted(batch: DistinctBatch, ids: Ints) -> Ints:
    retracts = batch.entities.retracts
    below = stored_below(ids[np.isin(retracts, (Retraction.BELOW, Retraction.ITSELF_AND_BELOW))])
    return np.concatenate([ids[retracts == Retraction.ITSELF_AND_BELOW], below])


def _add_claims(
    own: QuerySet[Claim], added: ClaimRows, retracted: Ints, accumulator: Accumulator
) -> Difference[ClaimRows]:
    stored = read_rows(own.filter(entity__in=among(np.append(added.entity, retracted))), ClaimRows)
    lapsing = np.isin(stored.entity, retracted)
    return compare(stored, accumulator.claims(stored[~lapsing], added), lapsing=lapsing)


def _add_edges(
    own: QuerySet[Edge],
    added: EdgeRows,
    taken_back: EdgeRows,
    retracted: Ints,
    accumulator: Accumulator,
) -> Difference[EdgeRows]:
    starts = np.union1d(added.start, taken_back.start)
    touched = own if len(retracted) else own.filter(start__in=among(starts))
    stored = read_rows(touched, EdgeRows)
    start, end, via = np.isin([stored.start, stored.end, stored.via], retracted)
    lapsing = start | end | via | rows_among(stored.key(), taken_back.key())
    return compare(stored, accumulator.edges(stored[~lapsing], added), lapsing=lapsing)
