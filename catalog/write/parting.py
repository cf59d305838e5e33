"""Parts what a merge made one, however much has been written since.

Undo is refused once a later revision has touched the same rows. Parting is not: the merge's
redirects end, and each row that it moved returns if its source still stands by it. What was said
after the merge stays with the survivor, since nothing tells which of the two was meant.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, ints, match_rows, rows_among
from catalog.database.bulk import among, read_rows
from catalog.models import Assignment, Block, Claim, Edge, Redirect, Revision, Source
from catalog.models.history import OPEN, Versioned, valid_at
from catalog.snapshot.loader import load_snapshot
from catalog.snapshot.redirects import Redirects
from catalog.snapshot.rows import ClaimRows, EdgeRows, RedirectRows
from catalog.write.counts import Counts
from catalog.write.difference import ClaimsOrEdges, Difference, compare
from catalog.write.duplicates import deduplicate_claims, deduplicate_edges, with_current_providers
from catalog.write.entity_merge import AssignmentOrBlock
from catalog.write.revision import Plan, RevisionMeta, end_rows, write_revision
from catalog.write.texts import TextNumbering


class Fate(Enum):
    """What becomes of the rows that the merge moved to the survivor."""

    RETURN = auto()
    COPY = auto()
    STAY = auto()


def part(
    merge: int, meta: RevisionMeta, *, people: Fate = Fate.RETURN, others: Fate = Fate.RETURN
) -> Revision:
    """Take back the merge that this revision made. Call it under the write lock."""
    state = load_snapshot().state
    merged = Redirects.load()
    ending = read_rows(Redirect.objects.filter(OPEN, since=merge), RedirectRows)
    parted = Redirects(merged.rows[~np.isin(merged.rows.id, ending.id)])
    everything = np.arange(len(state.tree), dtype=np.int32)
    people_id = Source.objects.filter(name=Source.PEOPLE).values_list("id", flat=True).first()
    parting = _Parting(
        merge=merge,
        now=merged.follow(everything),
        afterwards=parted.follow(everything),
        people_id=people_id or 0,
        people=people,
        others=others,
    )
    texts = TextNumbering()

    def tidy_claims(claims: ClaimRows) -> ClaimRows:
        no_root = np.full(len(claims), NO_ROW, np.int32)
        return deduplicate_claims(with_current_providers(claims, no_root, state.tree.parent), texts)

    def tidy_edges(edges: EdgeRows) -> EdgeRows:
        return deduplicate_edges(edges, texts)

    plan = Plan(
        claims=parting.of_rows(Claim, state.rows.claims, tidy_claims),
        edges=parting.of_rows(Edge, state.rows.edges, tidy_edges),
        redirects=Difference.of(added=RedirectRows.none(), removed=ending),
        texts=texts,
    )
    models: list[type[AssignmentOrBlock]] = [Assignment, Block]
    tag_rows = {model: parting.of_tag_rows(model) for model in models}
    returned = sum(len(starting) for _, starting in tag_rows.values())
    tags = Counts(changed=returned) if returned else None
    revision, _ = write_revision(plan, replace(meta, undoes=merge, tags=tags))
    for model, (going, starting) in tag_rows.items():
        end_rows(model, going, revision)
        model.begin(revision, starting)
    return revision


def has_peoples_work(entities: Ints) -> bool:
    """Whether a person has described, linked, tagged or blocked one of these entities."""
    by_people = {"source__name": Source.PEOPLE, "until": None}
    ids = among(entities)
    return (
        Claim.objects.filter(entity__in=ids, **by_people).exists()
        or Assignment.objects.filter(entity__in=ids, **by_people).exists()
        or Block.objects.filter(entity__in=ids, **by_people).exists()
        or Edge.objects.filter(start__in=ids, **by_people).exists()
        or Edge.objects.filter(end__in=ids, **by_people).exists()
    )


@dataclass(frozen=True, kw_only=True)
class _Parting:
    merge: int
    now: Ints  # what each entity's id means now
    afterwards: Ints  # and what it will mean
    people_id: int
    people: Fate
    others: Fate

    def of_rows(
        self,
        model: type[Versioned],
        valid: ClaimsOrEdges,
        tidy: Callable[[ClaimsOrEdges], ClaimsOrEdges],
    ) -> Difference[ClaimsOrEdges]:
        stored = model._default_manager
        sources = stored.filter(until=self.merge).values("source")
        before = read_rows(stored.filter(valid_at(self.merge - 1), source__in=sources), type(valid))
        before = before[~self._has_fate(before.source, Fate.STAY)]
        at_survivor = _moved(before, self.now)
        at_home = _moved(before, self.afterwards)
        was_moved = np.any(np.not_equal(at_survivor.key(), at_home.key()), axis=0)
        today = match_rows(at_survivor.key(), valid.key())
        still_holds = was_moved & (today != NO_ROW)

        # The survivor keeps a row that it had of its own before the merge.
        was_its_own = rows_among(at_survivor.key(), at_survivor[~was_moved].key())
        leaves = still_holds & ~was_its_own & self._has_fate(before.source, Fate.RETURN)
        at_home.properties[leaves] = valid.properties[today[leaves]]
        if isinstance(at_survivor, ClaimRows):  # a provider that became a schema lost its claim
            is_provider = was_moved & (at_survivor.entity == at_survivor.provider)
            still_holds |= is_provider & np.isin(before.source, before.source[still_holds])

        returning = at_home[still_holds]
        already_there = valid[rows_among(valid.key(), returning.key())]
        replaced = valid.joined([already_there, valid[np.unique(today[leaves])]])
        return compare(replaced, tidy(valid.joined([already_there, returning])))

    def of_tag_rows(self, model: type[AssignmentOrBlock]) -> tuple[Ints, list[AssignmentOrBlock]]:
        """The ids of the assignments or blocks that end, and those that start."""
        moved: list[AssignmentOrBlock] = list(model.objects.filter(until=self.merge))
        entities = ints([row.entity_id for row in moved])
        near = among(np.append(self.now[entities], self.afterwards[entities]))
        valid = {row.key(): row for row in model.objects.filter(OPEN, entity__in=near)}
        earlier = model.objects.filter(valid_at(self.merge - 1), entity__in=near)
        its_own = {row.key() for row in earlier}

        going = set()
        starting = {}
        for row in moved:
            fate = self.people if row.source_id == self.people_id else self.others
            today = valid.get(_tag_row_at(row, row, self.now).key())
            if today is None or fate is Fate.STAY:
                continue
            leaves = fate is Fate.RETURN and today.key() not in its_own
            returning = _tag_row_at(today if leaves else row, row, self.afterwards)
            if returning.key() not in valid:
                starting[returning.key()] = returning
                going.update([today.id] if leaves else [])
        return ints(sorted(going)), list(starting.values())

    def _has_fate(self, sources: Ints, fate: Fate) -> Mask:
        return np.where(sources == self.people_id, self.people is fate, self.others is fate)


def _moved(rows: ClaimsOrEdges, target: Ints) -> ClaimsOrEdges:
    names = ("entity", "provider") if isinstance(rows, ClaimRows) else ("start", "end", "via")
    columns = {name: target[getattr(rows, name)] for name in names}
    return replace(rows, properties=rows.properties.copy(), **columns)


def _tag_row_at(
    content: AssignmentOrBlock, place: AssignmentOrBlock, target: Ints
) -> AssignmentOrBlock:
    """A copy of one row, at the targets of another's entities."""
    row = copy(content)
    for field in row.ENTITY_FIELDS:
        if entity := getattr(place, f"{field}_id"):
            setattr(row, f"{field}_id", int(target[entity]))
    return row
