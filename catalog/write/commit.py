"""The one write path: a batch in, at most one revision out."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Count, F, Max
from django.utils import timezone

from catalog import limits
from catalog.arrays import Ints, ints
from catalog.batch import Batch
from catalog.batch.distinct import make_distinct
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.models import (
    Claim,
    Edge,
    Revision,
    Source,
)
from catalog.models.history import OPEN
from catalog.progress import COMMITTED, Progress, silent
from catalog.snapshot.draft import Draft
from catalog.snapshot.loader import load_snapshot
from catalog.vocabulary import Strength
from catalog.write.counts import Change
from catalog.write.identity import remember_ids
from catalog.write.plan import make_plan
from catalog.write.revision import BIG_LOAD, Plan, RevisionMeta, new_revision, write_revision
from catalog.write.source_tags import TagChange


@dataclass(frozen=True)
class CommitOptions:
    """Who commits a batch, and how."""

    source: str
    author: str
    source_kind: Source.Kind = Source.Kind.FILES
    add: bool = False
    overwrite: bool = False  # with `add`: what it says again loses its earlier properties
    dry_run: bool = False
    allow_mass_removal: bool = False
    summary: str = ""
    file_hash: str = ""
    prepare: Callable[[], None] | None = None  # runs first, in the same transaction
    key: uuid.UUID = field(default_factory=uuid.uuid4)  # a repeat with this key does nothing


@dataclass(frozen=True)
class ChangedRows:
    """The entities, and the ends of the edges, of which a batch said something new."""

    entities: Ints
    starts: Ints
    ends: Ints


@dataclass(frozen=True)
class CommitResult:
    revision: int | None
    change: Change
    warnings: list[str] = field(default_factory=list)
    mass_removal: str | None = None  # why applying a dry run would need consent
    draft: Draft | None = None  # of a dry run
    ids: Ints = field(default_factory=ints, compare=False)  # of each row of the batch
    news: ChangedRows = field(
        default_factory=lambda: ChangedRows(ints(), ints(), ints()), compare=False
    )


class MassRemovalError(HeadwaterError):
    """The batch would take back most of what its source claims, and that was not allowed."""


def check_source_name(name: str) -> None:
    if not name.strip() or len(name) > limits.SOURCE_NAME_LENGTH or not name.isprintable():
        raise HeadwaterError(
            f"A source's name has 1 to {limits.SOURCE_NAME_LENGTH} printable characters; "
            f"{quoted(name)} does not."
        )


def commit(batch: Batch, intent: CommitOptions, progress: Progress = silent) -> CommitResult:
    check_source_name(intent.source)
    progress("Merging repeated rows", 0.2)
    distinct, external_ids = make_distinct(batch), batch.ids
    del batch  # the caller's copy is the only other; a big one is hundreds of megabytes
    progress("Waiting for other changes", 0.25)
    with write_lock():
        if done := Revision.objects.filter(key=intent.key).first():
            return CommitResult(done.id, Change.from_json(done.counts))
        progress("Comparing with the catalog", 0.3)
        source = Source.objects.filter(name=intent.source).first()
        if (intent.source == Source.PEOPLE) != (intent.source_kind == Source.Kind.PEOPLE):
            raise HeadwaterError(f"The source {quoted(Source.PEOPLE)} is for edits by hand alone.")
        source_id = source.pk if source else 0
        is_program = intent.source_kind == Source.Kind.PROGRAM
        if (
            source
            and source.kind != intent.source_kind
            and {source.kind, intent.source_kind} != {*Source.IMPORTED}
        ):
            raise HeadwaterError(
                f"The name {quoted(source.name)} is taken by another kind of source."
            )
        if intent.prepare and not intent.dry_run:
            intent.prepare()
        plan, ids = make_plan(
            distinct, source_id, add=intent.add, overwrite=intent.overwrite, is_small=is_program
        )
        tags = TagChange.of(distinct.tags, ids, source_id, add=intent.add)
        del distinct
        said = (
            plan.claims.added.entity,
            plan.claims.changed_to.entity,
            ints([e for e, _ in tags.starting]),
        )
        edges = plan.edges.starting
        news = ChangedRows(np.concatenate(said), edges.start, edges.end)
        del edges
        warnings = [] if source or is_program else _repeated_sources(plan)
        removal = source and not intent.allow_mass_removal and _mass_removal(plan.change, source)
        if intent.dry_run:
            return CommitResult(
                None,
                plan.change,
                warnings,
                removal or None,
                _draft(plan, source, intent),
                ids,
                news,
            )
        if removal:
            raise MassRemovalError(removal)
        if not (plan or tags.counts or source):
            return CommitResult(None, plan.change, warnings, ids=ids)
        remember_ids(external_ids, ids)
        source, _ = Source.objects.update_or_create(
            name=intent.source, defaults={"kind": intent.source_kind, "checked_at": timezone.now()}
        )
        if not (plan or tags.counts):
            return CommitResult(None, plan.change, warnings, ids=ids)
        stamp = RevisionMeta(
            source, intent.author, intent.summary, intent.file_hash, intent.key, tags=tags.counts
        )
        revision, delta = (
            write_revision(plan, stamp, progress) if plan else (new_revision(stamp), None)
        )
        if tags.counts:
            tags.write(revision)
    change = plan.change
    del plan
    if delta and delta.size > BIG_LOAD:
        progress("Preparing answers", COMMITTED)
        load_snapshot(revision.id, delta)
    return CommitResult(revision.id, change, warnings, ids=ids, news=news)


def _mass_removal(change: Change, source: Source) -> str | None:
    removed = change.entities.removed + change.edges.removed
    if not removed:
        return None
    claims = Claim.objects.filter(OPEN, source=source, strength__gt=Strength.ANNOTATES)
    entities = claims.exclude(provider=F("entity")).count()
    edges = Edge.objects.filter(OPEN, source=source).count()
    if removed * 2 <= entities + edges:
        return None
    return (
        f"This would remove more than half of what {quoted(source.name)} claims: "
        f"{change.entities.removed:,} of {entities:,} entities and "
        f"{change.edges.removed:,} of {edges:,} edges."
    )


def _repeated_sources(plan: Plan) -> list[str]:
    claims = plan.claims.added
    declared = claims.entity[
        (claims.strength == Strength.DECLARES) & (claims.entity != claims.provider)
    ]
    known = declared[~np.isin(declared, plan.new_entities.id)]
    if len(known) * 2 <= len(declared):
        return []
    others = Claim.objects.filter(OPEN, entity__in=among(known), strength=Strength.DECLARES)
    return [
        f"This new source mostly repeats {quoted(name)} ({shared:,} of its {len(declared):,} "
        "entities). If it is a newer version, import it under that name, so that what it no "
        "longer has goes away."
        for name, shared in others.values_list("source__name").annotate(shared=Count("id"))
        if shared * 2 > len(declared)
    ]


def _draft(plan: Plan, source: Source | None, intent: CommitOptions) -> Draft:
    if source is None:
        last = Source.objects.aggregate(last=Max("id"))["last"] or 0
        source = Source(id=last + 1, name=intent.source, kind=intent.source_kind)
    texts = plan.texts.unsaved() if plan.texts else {}
    return Draft(load_snapshot(), plan.delta(source.pk), texts, plan.new_types, source)
