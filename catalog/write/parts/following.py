"""Moves people's claims, edges, assignments and blocks, in the revision that moves their parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from catalog.arrays import Ints, distinct_rows, ints, mask_of
from catalog.database.bulk import among, read_columns
from catalog.errors import ConflictError
from catalog.models import Assignment, Block, Revision, Source
from catalog.models.history import OPEN
from catalog.snapshot.loader import Snapshot, load_snapshot
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows
from catalog.vocabulary import Strength
from catalog.write.counts import Counts
from catalog.write.difference import Difference, R
from catalog.write.parts.destinations import Destinations
from catalog.write.parts.names import scripts_of
from catalog.write.parts.versions import ScriptVersions
from catalog.write.revision import Plan, end_rows
from catalog.write.texts import TextNumbering

_TAG_MODELS: tuple[type[Assignment | Block], ...] = (Assignment, Block)


@dataclass(frozen=True)
class Following:
    """What one change does to people's work on the parts of scripts."""

    moves: dict[int, int] = field(default_factory=dict)  # also of the work that is set aside
    left: list[int] = field(default_factory=list)  # the parts that have no sure successor
    tag_rows: list[Assignment | Block] = field(default_factory=list)  # those that move

    @property
    def followed(self) -> list[int]:
        return sorted(self.moves.keys() - self.left)

    def with_tag_counts(self, counts: Counts | None) -> Counts | None:
        if not self.tag_rows:
            return counts
        return (counts or Counts()) + Counts(changed=len(self.tag_rows))

    def end_tag_rows(self, revision: Revision) -> None:
        for model in _TAG_MODELS:
            ids = ints([row.id for row in self.tag_rows if isinstance(row, model)])
            end_rows(model, ids, revision)

    def begin_tag_rows(self, revision: Revision) -> None:
        for model in _TAG_MODELS:
            model.begin(revision, [row for row in self.tag_rows if isinstance(row, model)])


def follow_parts(
    plan: Plan,
    ending: Sequence[Assignment | Block] = (),
    starting: Sequence[Assignment | Block] = (),
) -> tuple[Plan, Following]:
    """Add to the plan of an import, or of its undo, the moves of people's work that it calls for.

    `ending` and `starting` are the assignments and blocks that the caller changes itself.
    """
    people = _people()
    if not (people and plan):
        return plan, Following()
    snapshot = load_snapshot()
    rows = snapshot.state.rows
    claims = _kept(rows.claims[rows.claims.source == people], plan.claims)
    edges = _kept(rows.edges[rows.edges.source == people], plan.edges)
    named = [claims.entity, edges.start, edges.end]
    for model in _TAG_MODELS:
        named += read_columns(model.objects.filter(OPEN, source=people), *model.ENTITY_FIELDS)
    parts, scripts = _in_changed_scripts(snapshot, np.unique(np.concatenate(named)), plan)
    if not len(parts):
        return plan, Following()

    texts = plan.texts or TextNumbering()
    versions = ScriptVersions(snapshot, np.unique(scripts), plan, texts, people)
    hand_made = claims.entity[claims.strength == Strength.DECLARES]
    destinations = Destinations(versions, texts, parts, hand_made)
    target = np.arange(len(rows.entities), dtype=np.int32)
    for position in np.argsort(~snapshot.state.alive[parts], kind="stable").tolist():
        target[parts[position]] = destinations.of(int(parts[position]), int(scripts[position]))

    moved = parts[target[parts] != parts]
    plan = replace(
        plan,
        claims=_with_moved(plan.claims, claims, replace(claims, entity=target[claims.entity])),
        edges=_with_moved(
            plan.edges, edges, replace(edges, start=target[edges.start], end=target[edges.end])
        ),
        new_entities=EntityRows.joined([plan.new_entities, destinations.new_entities]),
        texts=texts,
    )
    tag_rows = _moved_tag_rows(people, moved, target, ending)
    _check_no_clash(plan, people, [*tag_rows, *starting] if tag_rows else [])
    moves = dict(zip(moved.tolist(), target[moved].tolist(), strict=True))
    return plan, Following(moves, destinations.left, tag_rows)


def follow_undo(
    undone: Revision,
    plan: Plan,
    ending: Sequence[Assignment | Block],
    starting: Sequence[Assignment | Block],
) -> tuple[Plan, Following]:
    """Let later work follow the undo of an import. Refuse to undo an edit on a name that moved."""
    if undone.source.kind in Source.IMPORTED:
        return follow_parts(plan, ending, starting)
    if undone.source.kind == Source.Kind.PEOPLE and not plan.redirects:
        claims, edges = _rows_of(plan)
        tagged = [
            getattr(row, f"{name}_id") or 0
            for row in (*ending, *starting)
            for name in row.ENTITY_FIELDS
        ]
        named = np.concatenate([claims.entity, edges.start, edges.end, ints(tagged)])
        if _have_moved_since(named, undone.id):
            raise ConflictError(
                f"Revision {undone.id} cannot be undone: lines of the script have moved since, "
                "and it would change another statement. Make the change by hand."
            )
    return plan, Following()


def _rows_of(plan: Plan) -> tuple[ClaimRows, EdgeRows]:
    """The claims and edges that the plan adds, changes or removes."""
    claims = ClaimRows.joined([plan.claims.starting, plan.claims.removed])
    return claims, EdgeRows.joined([plan.edges.starting, plan.edges.removed])


def _have_moved_since(entities: Ints, revision: int) -> bool:
    """Whether the name of one of these entities means another part than it did at the revision."""
    snapshot = load_snapshot()
    scripts = scripts_of(snapshot, entities)
    is_living_part = (scripts != 0) & snapshot.state.alive[entities]
    if not is_living_part.any():
        return False
    parts = entities[is_living_part]
    scripts = scripts[is_living_part]
    versions = ScriptVersions(snapshot, np.unique(scripts), Plan.none(), TextNumbering(), _people())
    return any(
        part in versions.now and versions.matches(script, revision).get(part) != part
        for part, script in zip(parts.tolist(), scripts.tolist(), strict=True)
    )


def _people() -> int:
    return Source.objects.filter(name=Source.PEOPLE).values_list("id", flat=True).first() or 0


def _kept(rows: R, difference: Difference[R]) -> R:
    return rows[~np.isin(rows.id, difference.ending)]


def _in_changed_scripts(snapshot: Snapshot, entities: Ints, plan: Plan) -> tuple[Ints, Ints]:
    """Those of the entities that are parts of scripts which the plan changes; and the scripts."""
    scripts = scripts_of(snapshot, entities)
    if not scripts.any():
        return ints(), ints()
    tree = snapshot.state.tree
    claims, edges = _rows_of(plan)
    named = [claims.entity, edges.start, edges.end, edges.via, plan.new_entities.parent]
    touched = mask_of(np.concatenate(named), len(tree) + len(plan.new_entities))[: len(tree)]
    changed = tree.ancestors(np.flatnonzero(touched))
    is_changed = np.isin(scripts, changed)
    return entities[is_changed], scripts[is_changed]


def _with_moved(difference: Difference[R], old: R, new: R) -> Difference[R]:
    moves = np.flatnonzero(np.not_equal(old.key(), new.key()).any(axis=0))
    return replace(
        difference,
        changed_from=old.joined([difference.changed_from, old[moves]]),
        changed_to=old.joined([difference.changed_to, new[moves]]),
    )


def _moved_tag_rows(
    people: int, moved: Ints, target: Ints, ending: Sequence[Assignment | Block]
) -> list[Assignment | Block]:
    """The rows that name a part that moves, changed to name its target."""
    found: dict[Assignment | Block, None] = {}
    for model in _TAG_MODELS:
        for name in model.ENTITY_FIELDS:
            naming = model.objects.filter(OPEN, source=people, **{f"{name}__in": among(moved)})
            found |= dict.fromkeys(naming.order_by("id"))
    excluded = set(ending)
    rows = [row for row in found if row not in excluded]
    for row in rows:
        for name in row.ENTITY_FIELDS:
            if entity := getattr(row, f"{name}_id"):
                setattr(row, f"{name}_id", int(target[entity]))
    return rows


def _check_no_clash(plan: Plan, people: int, tag_rows: list[Assignment | Block]) -> None:
    """An undo puts back the work that its revision moved. Later work may not land on that."""
    has_clash = len({(type(row), row.key()) for row in tag_rows}) < len(tag_rows)
    for rows in (plan.claims.starting, plan.edges.starting):
        theirs = rows[rows.source == people]
        has_clash |= len(distinct_rows(*theirs.key())[0]) < len(theirs)
    if has_clash:
        raise ConflictError("Later work on a part of a script is in the way. Undo that first.")
