"""Outlines some scripts as they are, as a plan would leave them, and as they were."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from django.db.models import Q

from catalog.arrays import Ints, Mask, mask_of
from catalog.database.bulk import among, read_rows
from catalog.models import Claim, Edge
from catalog.models.history import valid_at
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows
from catalog.write.difference import Difference, R
from catalog.write.parts.matching import match_parts
from catalog.write.parts.names import is_statement
from catalog.write.parts.outlines import Outline, outline_of
from catalog.write.revision import Plan
from catalog.write.texts import TextNumbering


class ScriptVersions:
    """The outlines leave out what people have added to the scripts."""

    def __init__(
        self, snapshot: Snapshot, scripts: Ints, plan: Plan, texts: TextNumbering, people: int
    ) -> None:
        self.revision = snapshot.revision
        self.entities = EntityRows.joined([snapshot.state.rows.entities, plan.new_entities])
        self._rows = snapshot.state.rows
        self._scripts = scripts
        self._plan = plan
        self._people = people
        is_member = mask_of(snapshot.state.tree.descendants(scripts), len(self.entities))
        new = plan.new_entities
        while (joins := is_member[new.parent] & ~is_member[new.id]).any():
            is_member[new.id[joins]] = True
        self._is_member = is_member
        self._texts = texts
        self.members = self.entities[is_member]
        self.names = texts.values(self.members.name)
        self._past: dict[int, Outline] = {}
        self._matches: dict[tuple[int, int], dict[int, int]] = {}

    @cached_property
    def now(self) -> Outline:
        return self._outline(self._rows.claims, self._rows.edges)

    @cached_property
    def planned(self) -> Outline:
        return self._outline(self._planned_claims, _after(self._rows.edges, self._plan.edges))

    @cached_property
    def _planned_claims(self) -> ClaimRows:
        return _after(self._rows.claims, self._plan.claims)

    @cached_property
    def _lasts(self) -> Mask:
        """For each entity, whether a source gives it a type both now and after the plan."""
        now, planned = (
            mask_of(claims.entity[claims.type != 0], len(self.entities))
            for claims in (self._rows.claims, self._planned_claims)
        )
        return now & planned

    def at(self, revision: int) -> Outline:
        if revision == self.revision:
            return self.now
        if revision not in self._past:
            self._past[revision] = self._read(revision)
        return self._past[revision]

    def matches(self, script: int, revision: int) -> dict[int, int]:
        """For the parts that the script had at a revision, those that they are after the plan."""
        if (script, revision) not in self._matches:
            new = self.planned.get(script)
            old = self.at(revision).get(script) if new else None
            found = match_parts(old, new, self._lasts) if old and new else {}
            self._matches[script, revision] = found
        return self._matches[script, revision]

    def _read(self, revision: int) -> Outline:
        ids = among(self.members.id)
        claims = read_rows(Claim.objects.filter(valid_at(revision), entity__in=ids), ClaimRows)
        touches_one = Q(start__in=ids) | Q(end__in=ids) | Q(via__in=ids)
        edges = read_rows(Edge.objects.filter(valid_at(revision), touches_one), EdgeRows)
        renames = Redirects.load()
        edges = replace(edges, start=renames.follow(edges.start), end=renames.follow(edges.end))
        return self._outline(claims, edges)

    def _outline(self, claims: ClaimRows, edges: EdgeRows) -> Outline:
        claims = claims[claims.source != self._people]
        touches_one = self._is_member[np.stack([edges.start, edges.end, edges.via])].any(axis=0)
        edges = edges[touches_one & (edges.source != self._people) & (edges.hidden == 0)]
        stand_ins = self._stand_ins(np.union1d(edges.start, edges.end))
        return outline_of(self._scripts, self.members, stand_ins, self.names, claims, edges)

    def _stand_ins(self, entities: Ints) -> dict[int, int]:
        """For those that lie in statements, such as a caller's ports, what holds the outermost."""
        found = {}
        ancestors = entities
        while len(entities):
            name_ids = self.entities.name[ancestors]
            names = self._texts.values(np.unique(name_ids))
            ancestors = self.entities.parent[ancestors]
            for entity, name, above in np.stack([entities, name_ids, ancestors], 1).tolist():
                if is_statement(names[name]):
                    found[entity] = above
            entities = entities[ancestors != 0]
            ancestors = ancestors[ancestors != 0]
        return found


def _after(rows: R, difference: Difference[R]) -> R:
    return rows.joined([rows[~np.isin(rows.id, difference.ending)], difference.starting])
