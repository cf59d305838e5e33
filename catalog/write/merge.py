"""Two names, one entity: what a rename, an alias and a symlink all come to."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Q

from catalog.arrays import NO_ROW, Ints, distinct_rows, ints, mask_of, match_rows, pick, rows_among
from catalog.database.bulk import among
from catalog.errors import HeadwaterError
from catalog.models import Assignment, Block, Entity, Revision, Text
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows, RedirectRows
from catalog.snapshot.state import State
from catalog.vocabulary import Role
from catalog.write.counts import Counts
from catalog.write.difference import Difference, compare
from catalog.write.duplicates import folded_claims, folded_edges, placed
from catalog.write.revision import Plan, RevisionMeta, write_revision
from catalog.write.texts import TextNumbering


@dataclass(frozen=True)
class Merge:
    """Make it and write it under one write lock."""

    reader: CatalogReader
    texts: TextNumbering
    new_entities: list[EntityRows]

    @classmethod
    def begin(cls) -> "Merge":
        return cls(CatalogReader.unrestricted(), TextNumbering(), [EntityRows.none()])

    def make(self, parent: Ints, name: Ints, twin: Ints) -> Ints:
        """Ids for identities that are not stored yet."""
        first = Entity.next_id() + sum(map(len, self.new_entities))
        ids = np.arange(first, first + len(parent), dtype=np.int32)
        self.new_entities.append(EntityRows(ids, parent, name, twin))
        return ids

    def identity(self, parent: int, name: str) -> int:
        """The entity of that name, living or not. It is made if there never was one."""
        state, text = self.reader.state, self.texts.ids(Text.Kind.NAME, [name])
        siblings = state.tree.children.of(ints([parent]))
        known = siblings[state.rows.entities.name[siblings] == text[0]]
        return int(known[0] if len(known) else self.make(ints([parent]), text, ints([0]))[0])

    def write(
        self, old: int, survivor: int, stamp: RevisionMeta, *, loosely: bool = False
    ) -> Revision:
        """`loosely` pairs the names that two systems give: see `_pair_loosely`."""
        state, standing = self.reader.state, Redirects.load()
        tree = state.tree
        if max(old, survivor) < len(tree) and (
            tree.holds(old, ints([survivor]))[0] or tree.holds(survivor, ints([old]))[0]
        ):
            raise HeadwaterError("An entity cannot be merged with itself, or with what holds it.")
        olds, news = self._pair(old, survivor, loosely)
        new_entities = EntityRows.joined(self.new_entities)
        parent = np.append(tree.parent, new_entities.parent)
        redirects = _redirects(standing, olds, news)
        lasting = standing.rows[~np.isin(standing.rows.id, redirects.ending)]
        target = np.arange(len(parent), dtype=np.int32)
        target[olds] = Redirects(lasting.joined([lasting, redirects.starting])).follow(olds)
        plan = Plan(
            _moved_claims(state, old, target, parent, self.texts),
            _moved_edges(state.rows.edges, target, self.texts),
            redirects,
            new_entities,
            self.texts,
        )
        marks = [_marks_on(model, olds) for model in (Assignment, Block)]
        moved = sum(map(len, marks))
        revision, _ = write_revision(
            plan, replace(stamp, tags=Counts(changed=moved) if moved else None)
        )
        for rows in filter(None, marks):
            _move_marks(rows, target, revision)
        return revision

    def _pair(self, old: int, survivor: int, loosely: bool) -> tuple[Ints, Ints]:
        """All below the old entity, each with its namesake below the survivor."""
        entities, children = self.reader.state.rows.entities, self.reader.state.tree.children
        olds, news = [ints([old])], [ints([survivor])]
        while (known := olds[-1] < len(entities)).any():
            below = entities[children.of(olds[-1][known])]
            parent = news[-1][known].repeat(children.counts(olds[-1][known]))
            there = entities[children.of(np.unique(parent[parent < len(entities)]))]
            row = match_rows(
                [parent, below.name, below.twin], [there.parent, there.name, there.twin]
            )
            ids = pick(there.id, row, 0)
            if loosely:
                ids = self._pair_loosely(ids, below, parent, there, survivor)
            new = ids == 0
            # Two old parents may have become one, and bring the same child.
            first, same = distinct_rows(parent[new], below.name[new], below.twin[new])
            rows = np.flatnonzero(new)[np.sort(first)]
            made = self.make(parent[rows], below.name[rows], below.twin[rows])
            ids[new] = made[np.argsort(np.argsort(first))[same]]
            olds.append(below.id)
            news.append(ids)
        return np.concatenate(olds), np.concatenate(news)

    def _pair_loosely(
        self, exact: Ints, below: EntityRows, parent: Ints, there: EntityRows, survivor: int
    ) -> Ints:
        """Another letter case will do where one name fits. `db/t` merged into `db` gives `db/t`."""
        state = self.reader.state
        there = there[state.alive[there.id]]
        own = state.rows.entities[ints([survivor])]
        names = self.texts.values(np.concatenate([below.name, there.name, own.name]))
        alike = defaultdict(list)
        for entity, above, name in zip(there.id, there.parent, there.name, strict=True):
            alike[above, names[name].casefold()].append(entity)
        if state.role[survivor] == Role.CONTAINER:
            alike.setdefault((survivor, names[own.name[0]].casefold()), [survivor])
        ids = exact.copy()
        for row in np.flatnonzero(~state.alive[exact]).tolist():
            fitting = alike.get((parent[row], names[below.name[row]].casefold()), [])
            holds_data = state.role[below.id[row]] == Role.CONTAINER
            if len(fitting) == 1 and (holds_data or fitting[0] != survivor):
                ids[row] = fitting[0]
        return ids


def _redirects(standing: Redirects, olds: Ints, news: Ints) -> Difference[RedirectRows]:
    """Renaming back ends the earlier redirect, and one among the old children is repeated."""
    was_moved = np.isin(olds, standing.rows.old)
    leads_back = np.isin(standing.follow(news), olds) & ~was_moved
    ending = standing.rows[np.isin(standing.rows.old, news[leads_back])]
    lasting = Redirects(standing.rows[~np.isin(standing.rows.id, ending.id)])

    former, latter = (
        news[was_moved],
        pick(news, match_rows([standing.follow(olds[was_moved])], [olds]), 0),
    )
    repeats = (
        (latter != 0) & ~np.isin(former, lasting.rows.old) & (lasting.follow(latter) != former)
    )
    old = np.append(olds[~was_moved], former[repeats])
    new = np.append(news[~was_moved], latter[repeats])
    return Difference.of(RedirectRows(np.zeros_like(old), np.zeros_like(old), old, new), ending)


def _moved_claims(
    state: State, old: int, target: Ints, parent: Ints, texts: TextNumbering
) -> Difference[ClaimRows]:
    claims = state.rows.claims
    moves = (target[claims.entity] != claims.entity) | (target[claims.provider] != claims.provider)
    moving, staying = claims[moves], claims[~moves]
    moved = replace(moving, entity=target[moving.entity], provider=target[moving.provider])
    root = int(state.tree.ancestors(ints([old]))[0]) if old < len(state.tree) else old
    named_root = np.where(moved.entity != moving.entity, target[root], NO_ROW)
    moved = placed(moved, named_root, parent)
    met = staying[rows_among(staying.key(), moved.key())]
    return compare(met.joined([met, moving]), folded_claims(met.joined([met, moved]), texts))


def _moved_edges(edges: EdgeRows, target: Ints, texts: TextNumbering) -> Difference[EdgeRows]:
    is_old = mask_of(np.flatnonzero(target != np.arange(len(target))), len(target))
    moves = is_old[edges.start] | is_old[edges.end] | is_old[edges.via]
    moving, staying = edges[moves], edges[~moves]
    moved = replace(
        moving, start=target[moving.start], end=target[moving.end], via=target[moving.via]
    )
    met = staying[rows_among(staying.key(), moved.key())]
    return compare(met.joined([met, moving]), folded_edges(met.joined([met, moved]), texts))


def _marks_on(model: type[Assignment | Block], entities: Ints) -> list[Assignment | Block]:
    places = Q(*((f"{place}__in", among(entities)) for place in model.PLACES), _connector=Q.OR)
    return list(model.objects.filter(OPEN, places))


def _move_marks(rows: list[Assignment | Block], target: Ints, revision: Revision) -> None:
    """One that the survivor already has stays as the survivor has it."""
    model = type(rows[0])
    model.objects.filter(id__in=among(ints([row.id for row in rows]))).update(until=revision)
    for row in rows:
        for place in model.PLACES:
            setattr(row, f"{place}_id", int(target[getattr(row, f"{place}_id") or 0]) or None)
    taken = {row.key() for row in _marks_on(model, ints([row.entity_id for row in rows]))}
    model.begin(revision, list({row.key(): row for row in rows if row.key() not in taken}.values()))
