"""The one write path: a batch in, at most one revision out."""

import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Count, F, Max
from django.utils import timezone

from catalog import limits
from catalog.arrays import Ints, ints
from catalog.batch import Batch
from catalog.batch.distinct import make_distinct
from catalog.database.bulk import among
from catalog.database.checkpoints import checkpoint_afterwards
from catalog.database.indexes import indexes_set_aside
from catalog.database.lock import write_lock
from catalog.database.router import catalog_alias, catalog_connection
from catalog.errors import HeadwaterError, quoted
from catalog.models import Claim, Edge, Revision, Source
from catalog.models.history import OPEN
from catalog.progress import COMMITTED, Progress, silent
from catalog.snapshot.delta import Delta
from catalog.snapshot.draft import Draft
from catalog.snapshot.early_state import is_worth_building_early, state_built_early
from catalog.snapshot.loader import UnwrittenTags, load_snapshot
from catalog.vocabulary import Strength
from catalog.write.counts import Change
from catalog.write.identity import save_external_ids
from catalog.write.parts.following import Following, follow_parts
from catalog.write.plan import make_plan
from catalog.write.revision import BIG_LOAD, Plan, RevisionMeta, new_revision, write_revision
from catalog.write.source_tags import TagChange


@dataclass(frozen=True)
class CommitOptions:
    """Who commits a batch, and how."""

    source: str
    author: str
    source_kind: Source.Kind = Source.Kind.FILES
    add: bool = False  # add to the source's claims, rather than replace them
    overwrite: bool = False  # with `add`: a row that comes again loses its earlier properties
    dry_run: bool = False
    allow_mass_removal: bool = False
    summary: str = ""
    file_hash: str = ""
    read_options: dict[str, str | bool] | None = None  # to remember, even if nothing changes
    prepare: Callable[[], None] | None = None  # runs first, in the same transaction
    key: uuid.UUID = field(default_factory=uuid.uuid4)  # a repeat with this key does nothing

    def __post_init__(self) -> None:
        # A dry run may write a revision and roll it back. The cache knows revisions by their
        # keys, and must not take that one for the real one that the same job makes later.
        if self.dry_run:
            object.__setattr__(self, "key", uuid.uuid4())


@dataclass(frozen=True)
class ChangedRows:
    """The entities, and the ends of the edges, that a batch added or changed."""

    entities: Ints = field(default_factory=ints)
    starts: Ints = field(default_factory=ints)
    ends: Ints = field(default_factory=ints)


@dataclass(frozen=True)
class CommitResult:
    revision: int | None  # none for a dry run, or if there was no difference
    change: Change
    warnings: list[str] = field(default_factory=list)
    mass_removal: str | None = None  # why applying a dry run would need consent
    draft: Draft | None = None  # of a dry run
    ids: Ints = field(default_factory=ints, compare=False)  # the entity of each row of the batch
    changed_rows: ChangedRows = field(default_factory=ChangedRows, compare=False)
    following: Following = field(default_factory=Following, compare=False)


class MassRemovalError(HeadwaterError):
    """The batch would take back most of what its source claims, and that was not allowed."""


def check_source_name(name: str) -> None:
    if not name.strip() or len(name) > limits.SOURCE_NAME_LENGTH or not name.isprintable():
        raise HeadwaterError(
            f"A source's name has 1 to {limits.SOURCE_NAME_LENGTH} printable characters; "
            f"{quoted(name)} does not."
        )


def commit(batch: Batch, options: CommitOptions, progress: Progress = silent) -> CommitResult:
    """Write the difference between a batch and what its source claims, in one transaction.

    A big batch is hundreds of megabytes in each of its forms, so each is deleted as soon as the
    next is made.
    """
    check_source_name(options.source)
    progress("Merging repeated rows", 0.2)
    distinct = make_distinct(batch)
    external_ids = batch.ids
    del batch

    progress("Waiting for other changes", 0.25)
    most_new_rows = 0 if options.dry_run else 2 * len(distinct.entities) + len(distinct.edges)
    has_own_transaction = not catalog_connection().in_atomic_block
    with (
        indexes_set_aside(most_new_rows),
        checkpoint_afterwards(most_new_rows),
        ExitStack() as outside_transaction,
        write_lock(),
    ):
        if repeated := _already_committed(options):
            return repeated
        progress("Comparing with the catalog", 0.3)
        source = _stored_source(options)
        source_id = source.pk if source else 0
        if options.prepare and not options.dry_run:
            options.prepare()
        plan, ids = make_plan(
            distinct,
            source_id,
            add=options.add,
            overwrite=options.overwrite,
            is_small=options.source_kind == Source.Kind.PROGRAM,
        )
        tags = TagChange.of(distinct.tags, ids, source_id, add=options.add)
        del distinct

        result = _expected_result(plan, tags, ids, source, options)
        following = Following()
        if options.source_kind in Source.IMPORTED:
            plan, following = follow_parts(plan)
            result = replace(result, change=plan.change, following=following)
        if options.dry_run:
            return replace(result, draft=_draft(plan, tags, following, source, options))
        if result.mass_removal:
            raise MassRemovalError(result.mass_removal)
        has_changes = bool(plan or tags.counts)
        if not source and not has_changes:
            return result
        save_external_ids(external_ids, ids)
        source = _save_source(options)
        if not has_changes:
            _remember_without_revision(source, options)
            return result
        if has_own_transaction and is_worth_building_early(len(plan.new_entities)):
            outside_transaction.enter_context(
                state_built_early(options.key, plan.delta(source.pk), plan.new_types)
            )
        revision, delta = _write(plan, tags, following, source, options, progress)
    del plan

    if delta and delta.size > BIG_LOAD:
        progress("Preparing answers", COMMITTED)
        # A caller's transaction may yet be lost, and the job be run again under the same key.
        transaction.on_commit(partial(load_snapshot, revision.id, delta), using=catalog_alias())
    return replace(result, revision=revision.id)


def commit_unchanged(options: CommitOptions) -> CommitResult:
    """Do what `commit` does with a batch that is known to say just what its source claims."""
    with write_lock():
        if repeated := _already_committed(options):
            return repeated
        _remember_without_revision(_save_source(options), options)
    return CommitResult(revision=None, change=Change())


def _already_committed(options: CommitOptions) -> CommitResult | None:
    revision = Revision.objects.filter(key=options.key).first()
    return CommitResult(revision.id, Change.from_json(revision.counts)) if revision else None


def _stored_source(options: CommitOptions) -> Source | None:
    """The batch's source, if it exists. Raises if its name belongs to another kind of source."""
    if (options.source == Source.PEOPLE) != (options.source_kind == Source.Kind.PEOPLE):
        raise HeadwaterError(f"The source {quoted(Source.PEOPLE)} is for edits by hand alone.")
    source = Source.objects.filter(name=options.source).first()
    if source and source.kind != options.source_kind:
        are_both_imported = {source.kind, options.source_kind} == set(Source.IMPORTED)
        if not are_both_imported:
            raise HeadwaterError(
                f"The name {quoted(source.name)} is taken by another kind of source."
            )
    return source


def _save_source(options: CommitOptions) -> Source:
    source, _ = Source.objects.update_or_create(
        name=options.source, defaults={"kind": options.source_kind, "checked_at": timezone.now()}
    )
    return source


def _remember_without_revision(source: Source, options: CommitOptions) -> None:
    """These options give what the source's last revision left, so they become that one's."""
    if options.read_options is not None:
        last = source.revisions.order_by("-id").values("id")[:1]
        Revision.objects.filter(id__in=last).update(read_options=options.read_options)


def _expected_result(
    plan: Plan, tags: TagChange, ids: Ints, source: Source | None, options: CommitOptions
) -> CommitResult:
    """The commit's result, as far as it is known before anything is written."""
    changed_rows = _changed_rows(plan, tags)
    change = plan.change
    warnings = []
    mass_removal = None
    if source is None and options.source_kind != Source.Kind.PROGRAM:
        warnings = _repeated_source_warnings(plan)
    if source and not options.allow_mass_removal:
        mass_removal = _describe_mass_removal(change, source)
    return CommitResult(
        revision=None,
        change=change,
        warnings=warnings,
        mass_removal=mass_removal,
        ids=ids,
        changed_rows=changed_rows,
    )


def _changed_rows(plan: Plan, tags: TagChange) -> ChangedRows:
    tagged = ints([entity for entity, _ in tags.starting])
    entities = np.concatenate([plan.claims.added.entity, plan.claims.changed_to.entity, tagged])
    edges = plan.edges.starting
    return ChangedRows(entities, edges.start, edges.end)


def _describe_mass_removal(change: Change, source: Source) -> str | None:
    """A message if the change removes more than half of the source's entities and edges."""
    removed = change.entities.removed + change.edges.removed
    if not removed:
        return None
    claims = Claim.objects.filter(OPEN, source=source, strength__gt=Strength.ANNOTATES)
    # Counting stops once it is plain that at least half stay.
    entities = claims.exclude(provider=F("entity"))[: removed * 2].count()
    edges = Edge.objects.filter(OPEN, source=source)[: removed * 2].count()
    if removed * 2 <= entities + edges:
        return None
    return (
        f"This would remove more than half of what {quoted(source.name)} has: "
        f"{change.entities.removed:,} of {entities:,} entities and "
        f"{change.edges.removed:,} of {edges:,} edges."
    )


def _repeated_source_warnings(plan: Plan) -> list[str]:
    """A warning for each source that already declares most of what a new source declares."""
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


def _draft(
    plan: Plan, tags: TagChange, following: Following, source: Source | None, options: CommitOptions
) -> Draft:
    if source is None:
        last_id = Source.objects.aggregate(last=Max("id"))["last"] or 0
        source = Source(id=last_id + 1, name=options.source, kind=options.source_kind)
    return Draft(
        base=load_snapshot(),
        delta=plan.delta(source.pk),
        texts=plan.texts.unsaved() if plan.texts else {},
        types=plan.new_types,
        source=source,
        moves=following.moves,
        tags=UnwrittenTags(tags.starting, tags.ending),
    )


def _write(
    plan: Plan,
    tags: TagChange,
    following: Following,
    source: Source,
    options: CommitOptions,
    progress: Progress,
) -> tuple[Revision, Delta | None]:
    """Write the revision. There is no delta if only tags change."""
    meta = RevisionMeta(
        source=source,
        author=options.author,
        summary=options.summary,
        file_hash=options.file_hash,
        key=options.key,
        tags=following.with_tag_counts(tags.counts),
        read_options=options.read_options,
    )
    delta = None
    if plan:
        revision, delta = write_revision(plan, meta, progress)
    else:
        revision = new_revision(meta)
    if tags.counts:
        tags.write(revision)
    following.end_tag_rows(revision)
    following.begin_tag_rows(revision)
    return revision, delta
