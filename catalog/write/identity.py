"""Which stored entity each entity of a batch is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from catalog.arrays import NO_ROW, Ints, Mask, distinct_rows, ints, match_rows, pick
from catalog.batch import IdRow
from catalog.batch.distinct import DistinctBatch
from catalog.database.bulk import among, read_columns, read_rows
from catalog.database.texts import checksums
from catalog.models import Claim, Entity
from catalog.models.entities import ExternalId
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.rows import EntityRows, RedirectRows
from catalog.vocabulary import Strength


@dataclass(frozen=True)
class Matched:
    ids: Ints  # of each entity of the batch
    as_named: Ints  # the same, before its own redirect is followed
    new_entities: EntityRows
    ended_redirects: RedirectRows


@dataclass(frozen=True)
class Matcher:
    batch: DistinctBatch
    name: Ints  # of each entity, as a text id
    type: Ints  # of each entity, as a type id
    role_of_type: Ints
    kept_claims: QuerySet[Claim] | None  # the source's own, if the batch adds to them
    all_stored: EntityRows | None  # if they are in memory, which spares reading them

    def match(self, redirects: Redirects) -> Matched:
        """Redirects are followed, but for those between two names that the batch declares."""
        ended = RedirectRows.none()
        while True:
            as_named, ids, new = self._match(redirects)
            declared = np.flatnonzero(self.batch.entities.strength == Strength.DECLARES)
            moved = declared[as_named[declared] != ids[declared]]
            split = moved[np.bincount(ids[declared])[ids[moved]] > 1]
            if not len(split):
                return Matched(ids, as_named, new, ended)
            tops = as_named[split]
            ending = np.isin(redirects.rows.old, np.append(tops, stored_below(tops)))
            ended = ended.joined([ended, redirects.rows[ending]])
            redirects = Redirects(redirects.rows[~ending])

    def _match(self, redirects: Redirects) -> tuple[Ints, Ints, EntityRows]:
        first_id = next_id = Entity.next_id()
        as_named, ids, twin = (np.zeros(len(self.name), np.int32) for _ in range(3))
        new_rows = [EntityRows.none()]
        for level in self.batch.levels:
            parent = pick(ids, self.batch.entities.parent[level], 0)
            stored = self._children_of(np.unique(parent[parent < first_id]))
            # Below two names of one entity, the same child can come twice.
            first, same = _without_repeats(
                len(redirects.rows) > 0, parent, self.name[level], self.type[level]
            )
            rows, parent = level[first], parent[first]
            as_named[rows], twin[rows] = self._match_level(rows, parent, stored)
            is_new = as_named[rows] == 0
            new = rows[is_new]
            as_named[new] = np.arange(next_id, next_id + len(new))
            next_id += len(new)
            new_rows.append(EntityRows(as_named[new], parent[is_new], self.name[new], twin[new]))
            as_named[level] = as_named[rows][same]
            ids[level] = redirects.follow(as_named[level])
        return as_named, ids, EntityRows.joined(new_rows)

    def _children_of(self, parents: Ints) -> EntityRows:
        if self.all_stored is None:
            return children_of(parents)
        return self.all_stored[np.isin(self.all_stored.parent, parents, kind="table")]

    def _match_level(self, level: Ints, parent: Ints, stored: EntityRows) -> tuple[Ints, Ints]:
        name, types = self.name[level], self.type[level]
        ids = pick(stored.id, match_rows([parent, name], [stored.parent, stored.name]), 0)
        twin = np.zeros(len(level), np.int32)

        _, group = distinct_rows(parent, name)
        twins = stored[stored.twin > 0]
        contested = (
            (np.bincount(group)[group] > 1)
            | (match_rows([parent, name], [twins.parent, twins.name]) != NO_ROW)
            | self._is_added_beside_a_namesake(ids, types)
        )
        if not contested.any():
            return ids, twin

        rows = np.flatnonzero(contested)
        rival_of = match_rows([stored.parent, stored.name], [parent[rows], name[rows]])
        rivals = stored.id[rival_of != NO_ROW]
        rivals_in_group: dict[int, list[int]] = defaultdict(list)
        for rival, row in zip(rivals.tolist(), rows[rival_of[rival_of != NO_ROW]], strict=True):
            rivals_in_group[group[row]].append(rival)
        rows_in_group = defaultdict(list)
        for row in rows.tolist():
            rows_in_group[group[row]].append(row)
        last_type = _last_types(rivals)
        for key, members in rows_in_group.items():
            candidates = {rival: last_type.get(rival, 0) for rival in sorted(rivals_in_group[key])}
            ids[members] = self._pair_off(types[members].tolist(), dict(candidates))
            new = [row for row in members if not ids[row]]
            twin[new] = len(candidates) + np.arange(len(new))
        return ids, twin

    def _is_added_beside_a_namesake(self, ids: Ints, types: Ints) -> Mask:
        """Adding procedure x to a source that has table x gives it two; view x replaces it."""
        if self.kept_claims is None:
            return np.zeros(len(ids), np.bool_)
        own = self.kept_claims.filter(entity__in=among(ids), strength=Strength.DECLARES)
        entity, own_type = read_columns(own, "entity", "type")
        before = pick(own_type, match_rows([ids], [entity]), 0)
        differs: Mask = (before != 0) & (self.role_of_type[before] != self.role_of_type[types])
        return differs

    def _pair_off(self, types: list[int], free: dict[int, int]) -> list[int]:
        """Pairs namesakes with stored ones of the same type, then of the same role."""
        ids = [0] * len(types)
        for likeness in (np.arange(len(self.role_of_type)), self.role_of_type):
            for place, wanted in enumerate(types):
                alike = [id_ for id_, had in free.items() if likeness[had] == likeness[wanted]]
                if alike and not ids[place]:
                    ids[place] = alike[0]
                    del free[alike[0]]
        return ids


def _without_repeats(may_repeat: bool, *columns: Ints) -> tuple[Ints | slice, Ints | slice]:
    """The first row of each value, in their order, and each row's place among those."""
    if not may_repeat:
        return slice(None), slice(None)
    first, group = distinct_rows(*columns)
    order = np.argsort(first)
    return first[order], np.argsort(order)[group]


def children_of(parents: Ints) -> EntityRows:
    if parents.tolist() == [0]:
        return read_rows(Entity.objects.filter(parent=None), EntityRows)
    return read_rows(Entity.objects.filter(parent__in=among(parents)), EntityRows)


def _last_types(entities: Ints) -> dict[int, int]:
    typed = Claim.objects.filter(entity__in=among(entities), type__isnull=False)
    return dict(typed.order_by("id").values_list("entity", "type"))


def stored_below(tops: Ints) -> Ints:
    found, level = [ints()], tops
    while len(level):
        level = children_of(level).id
        found.append(level)
    return np.concatenate(found)


def remember_ids(rows: Sequence[IdRow], entities: Ints) -> None:
    wanted = {(int(entities[row.owner]), row.scheme, row.key) for row in rows}
    stored = ExternalId.objects.filter(entity__in=among(ints([entity for entity, *_ in wanted])))
    new = sorted(wanted.difference(stored.values_list("entity", "scheme", "key"))) if rows else []
    ExternalId.objects.bulk_create(
        (
            ExternalId(entity_id=entity, scheme=scheme, key=key, checksum=checksum)
            for (entity, scheme, key), checksum in zip(
                new, checksums(key for *_, key in new).tolist(), strict=True
            )
        ),
        batch_size=2_000,
    )
