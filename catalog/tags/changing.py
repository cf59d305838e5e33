"""Putting tags and blocks on and taking them off. Each change is one revision, or none."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from catalog.access.audit import audit
from catalog.access.gate import View
from catalog.access.ownership import require_curatable
from catalog.arrays import Ints, ints
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.entities.describe import describe_one
from catalog.errors import HeadwaterError, NotFoundError
from catalog.history.counts import Counts
from catalog.history.models import OPEN
from catalog.history.people import Editor, revise
from catalog.models import Assignment, Block, Tag
from catalog.tags.definitions import TagTree
from catalog.types.attributes import checked_values
from catalog.types.tree import TypeTree
from catalog.words import counted, listed


@dataclass(frozen=True)
class Terms:
    """How a tag sits on an entity."""

    propagates: bool = True
    automatic: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Stop:
    """Where a block sits, and what it stops. 0 is none, as in Block's columns."""

    entity: int
    start: int = 0
    tag: int = 0
    origin: int = 0


def checked_terms(view: View, tag: Tag, entities: Ints, terms: Terms) -> Terms:
    if terms.valid_from and terms.valid_until and terms.valid_until < terms.valid_from:
        raise HeadwaterError("The validity period ends before it starts.")
    allowed = list(tag.applies_to.all()) if tag.pk else []
    unfit = (
        entities[~np.isin(view.state.type[entities], TypeTree().with_below(t.pk for t in allowed))]
        if allowed
        else ints()
    )
    if len(unfit):
        example, types = describe_one(view, int(unfit[0])), listed([t.name for t in allowed])
        raise HeadwaterError(f"{tag} applies only to {types}; {example.path} is a {example.type}.")
    return replace(
        terms, attributes=checked_values(TagTree.load().attributes_of(tag), terms.attributes)
    )


def assign(
    view: View, entities: Iterable[int], tag: Tag, terms: Terms, editor: Editor
) -> int | None:
    wanted = require_curatable(view, entities)
    values = asdict(checked_terms(view, tag, wanted, terms))
    with write_lock(patient=editor.patient):
        TagTree.load().get(tag.pk)  # it may have been deleted meanwhile
        before = _assignments(tag, wanted)
        same = [a.entity_id for a in before if all(getattr(a, k) == v for k, v in values.items())]
        new = np.setdiff1d(wanted, same)
        if not len(new):
            return None
        changed = len(before) - len(same)
        summary = f"Put {tag} on {_named(view, new)}"
        revision = revise(editor, summary, Counts(added=len(new) - changed, changed=changed))
        _assignments(tag, new).update(until=revision)
        Assignment.begin(
            revision, [Assignment(entity_id=entity, tag=tag, **values) for entity in new.tolist()]
        )
    return revision.id


def unassign(view: View, entities: Iterable[int], tag: Tag, editor: Editor) -> int:
    wanted = require_curatable(view, entities)
    with write_lock(patient=editor.patient):
        ending = _assignments(tag, wanted)
        if not (count := ending.count()):
            raise HeadwaterError(
                f"{tag} is not on {_named(view, wanted)} itself. "
                "An inherited tag is removed at its origin, or blocked."
            )
        revision = revise(editor, f"Took {tag} off {_named(view, wanted)}", Counts(removed=count))
        ending.update(until=revision)
    return revision.id


def check_stop(view: View, stop: Stop) -> None:
    view.require_visible([stop.entity, *filter(None, (stop.start, stop.origin))])
    require_curatable(view, [stop.entity])
    edges = view.state.ledger.edges
    if (
        stop.start
        and not (
            view.state.counted & (edges.start == stop.start) & (edges.end == stop.entity)
        ).any()
    ):
        raise NotFoundError("There is no edge from the one to the other.")


def block(view: View, stop: Stop, reason: str, editor: Editor) -> int | None:
    check_stop(view, stop)
    with write_lock(patient=editor.patient):
        before = blocks_at(stop)
        if before.filter(Q(reason=reason) if reason else Q()).exists():
            return None
        counts = Counts(changed=1) if before.exists() else Counts(added=1)
        revision = revise(editor, f"Blocked {_stopped(view, stop)}", counts)
        before.update(until=revision)
        Block.begin(revision, [Block(**_columns(stop), reason=reason)])
    return revision.id


def unblock(view: View, stop: Stop, editor: Editor) -> int:
    view.require_visible([stop.entity, *filter(None, [stop.start])])
    require_curatable(view, [stop.entity])
    with write_lock(patient=editor.patient):
        if not blocks_at(stop).exists():
            raise NotFoundError(f"There is no block of {_stopped(view, stop)}.")
        revision = revise(editor, f"Lifted the block of {_stopped(view, stop)}", Counts(removed=1))
        blocks_at(stop).update(until=revision)
    return revision.id


def blocks_at(stop: Stop) -> QuerySet[Block]:
    return Block.objects.filter(OPEN, **_columns(stop))


def check_may_delete(view: View) -> None:
    if view.restricted:
        raise HeadwaterError("Only someone who sees the whole catalog may delete a tag.")


def delete_tag(view: View, tag: Tag, editor: Editor) -> int:
    """Ends its assignments and blocks. Its kinds move up to its parent."""
    check_may_delete(view)
    with write_lock(patient=editor.patient):
        uses = [model.objects.filter(OPEN, tag=tag) for model in (Assignment, Block)]
        revision = revise(
            editor, f"Deleted the tag {tag}", Counts(removed=sum(u.count() for u in uses))
        )
        for rows in uses:
            rows.update(until=revision)
        Tag.objects.filter(pk=tag.pk).update(deleted_in=revision)
    audit(editor.name, f"Deleted the tag {tag}")
    return revision.id


def _assignments(tag: Tag, entities: Ints) -> QuerySet[Assignment]:
    return Assignment.objects.filter(OPEN, tag=tag, entity__in=among(entities))


def _columns(stop: Stop) -> dict[str, int | None]:
    return {f"{name}_id": value or None for name, value in asdict(stop).items()}


def _named(view: View, entities: Ints) -> str:
    return (
        describe_one(view, int(entities[0])).label
        if len(entities) == 1
        else counted(len(entities), "entity")
    )


def _stopped(view: View, stop: Stop) -> str:
    what = TagTree.load().get(stop.tag).name if stop.tag else "every tag"
    end = describe_one(view, stop.entity).label
    return (
        f"{what} from {describe_one(view, stop.start).label} to {end}"
        if stop.start
        else f"{what} at {end}"
    )
