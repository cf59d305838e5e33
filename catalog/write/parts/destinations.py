"""Decides where the work on each part of a script goes, when a plan changes that script."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from django.db.models import Max, Q

from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.database.bulk import among, read_rows
from catalog.models import Claim, Edge, Source, Text
from catalog.models.history import valid_at
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows
from catalog.write.difference import Difference, R
from catalog.write.parts.matching import match_parts
from catalog.write.parts.outlines import Outline, outline_of
from catalog.write.revision import Plan
from catalog.write.texts import TextNumbering


class ScriptVersions:
    """Some scripts as they are, as a plan would leave them, and as they were.

    What people have added to them is left out.
    """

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
        scanned_claims = claims[claims.source != self._people]
        scanned_edges = edges[edges.source != self._people]
        return outline_of(self._scripts, self.members, self.names, scanned_claims, scanned_edges)


def _after(rows: R, difference: Difference[R]) -> R:
    return rows.joined([rows[~np.isin(rows.id, difference.ending)], difference.starting])


class Destinations:
    """Finds the entity that takes the work on each part.

    Work whose part has no successor stays where it is, and is matched again at each later change.
    But if its name now means another part, it is set aside under a name that no source claims.
    """

    def __init__(
        self, versions: ScriptVersions, texts: TextNumbering, parts: Ints, hand_made: Ints
    ) -> None:
        self.left: list[int] = []  # the parts whose work loses its place with this change
        self._versions = versions
        self._texts = texts
        self._hand_made = set(hand_made.tolist())
        self._last_seen = _last_seen(versions, parts)
        self._added: list[tuple[int, int, int, int]] = []
        self._taken: set[int] = set()
        self._found: dict[int, int] = {}
        members = versions.members
        identities = zip(members.parent.tolist(), members.name.tolist(), strict=True)
        self._children = dict(zip(identities, members.id.tolist(), strict=True))

    @property
    def new_entities(self) -> EntityRows:
        return EntityRows(*ints(self._added).reshape(-1, 4).T.copy())

    def of(self, part: int, script: int) -> int:
        """Ask for the living parts first, since they have the better right to a successor."""
        if part not in self._found:
            self._found[part] = self._find(part, script)
        return self._found[part]

    def _find(self, part: int, script: int) -> int:
        versions = self._versions
        if part in self._hand_made and part not in self._last_seen:
            parent = self._parent(part)
            new_parent = parent if parent == script else self.of(parent, script)
            if new_parent == parent:
                return part
            child = self._child(new_parent, self._name(part))
            if child not in versions.planned:
                return child

        revision = self._last_seen.get(part)
        matches = versions.matches(script, revision) if revision else {}
        if part in matches and matches[part] not in self._taken:
            self._taken.add(matches[part])
            return matches[part]
        is_reused = part in versions.planned
        if is_reused or (part in versions.now and script in versions.planned):
            self.left.append(part)
        if not is_reused:
            return part
        return self._set_aside(part, {script, *matches}, revision or versions.revision)

    def _set_aside(self, part: int, matched: set[int], revision: int) -> int:
        """Repeat the part's path, from its first step without a successor, under a new name."""
        parent = self._parent(part)
        if parent in matched:
            return self._child(parent, f"{self._name(part)} (until revision {revision})")
        return self._child(self._set_aside(parent, matched, revision), self._name(part))

    def _parent(self, entity: int) -> int:
        return int(self._versions.entities.parent[entity])

    def _name(self, entity: int) -> str:
        return self._versions.names[int(self._versions.entities.name[entity])]

    def _child(self, parent: int, name: str) -> int:
        """The child of that name, which is added if there never was one."""
        (name_id,) = self._texts.ids(Text.Kind.NAME, [name]).tolist()
        if (parent, name_id) not in self._children:
            entity = len(self._versions.entities) + len(self._added)
            self._added.append((entity, parent, name_id, 0))
            self._children[parent, name_id] = entity
        return self._children[parent, name_id]


def _last_seen(versions: ScriptVersions, parts: Ints) -> dict[int, int]:
    """The last revision at which a scan had each of these parts, if one ever did."""
    gone = ints([part for part in parts.tolist() if part not in versions.now])
    claims = Claim.objects.filter(entity__in=among(gone), type__isnull=False, until__isnull=False)
    scanned = claims.exclude(source__name=Source.PEOPLE)
    ends = scanned.values_list("entity").annotate(last=Max("until"))
    return {part: until - 1 for part, until in ends} | dict.fromkeys(
        versions.now, versions.revision
    )
