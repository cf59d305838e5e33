"""The one write path: a batch in, at most one revision out."""

import uuid
from dataclasses import asdict, dataclass, field, replace

import numpy as np
from django.db.models import Count, F
from django.utils import timezone

from catalog import limits
from catalog.arrays import ints
from catalog.batch import Batch
from catalog.batch.distinct import make_distinct
from catalog.database.bulk import among, insert, refresh_statistics
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.history.counts import Change
from catalog.history.difference import R
from catalog.history.models import OPEN
from catalog.history.plan import Plan, make_plan
from catalog.models import (
    Claim,
    Edge,
    Entity,
    EntityType,
    Provider,
    Revision,
    SearchText,
    Source,
    StorageUnit,
    Text,
)
from catalog.progress import Progress, silent
from catalog.snapshot.ledger import Delta
from catalog.snapshot.loading import load_snapshot
from catalog.vocabulary import Strength

_BIG_LOAD = 10_000


@dataclass(frozen=True)
class Intent:
    """Who commits a batch, and how."""

    source: str
    author: str
    source_kind: Source.Kind = Source.Kind.FILES
    add: bool = False
    dry_run: bool = False
    allow_mass_removal: bool = False
    summary: str = ""
    file_hash: str = ""
    key: uuid.UUID = field(default_factory=uuid.uuid4)  # a repeat with this key does nothing


@dataclass(frozen=True)
class Outcome:
    revision: int | None
    change: Change
    warnings: list[str] = field(default_factory=list)


class MassRemovalError(HeadwaterError):
    """The batch would take back most of what its source claims, and that was not allowed."""


def check_source_name(name: str) -> None:
    if not name.strip() or len(name) > limits.SOURCE_NAME_LENGTH or not name.isprintable():
        raise HeadwaterError(
            f"A source's name has 1 to {limits.SOURCE_NAME_LENGTH} printable characters; "
            f"{quoted(name)} does not."
        )


def commit(batch: Batch, intent: Intent, progress: Progress = silent) -> Outcome:
    check_source_name(intent.source)
    progress("Merging repeated rows", 0.2)
    distinct = make_distinct(batch)
    del batch  # the caller's copy is the only other; a big one is hundreds of megabytes
    progress("Waiting for other changes", 0.25)
    with write_lock():
        if done := Revision.objects.filter(key=intent.key).first():
            return Outcome(done.id, Change.from_json(done.counts))
        progress("Comparing with the catalog", 0.3)
        source = Source.objects.filter(name=intent.source).first()
        if (intent.source == Source.PEOPLE) != (intent.source_kind == Source.Kind.PEOPLE):
            raise HeadwaterError(f"The source {quoted(Source.PEOPLE)} is for edits by hand alone.")
        plan = make_plan(distinct, source.pk if source else 0, add=intent.add)
        del distinct
        warnings = [] if source else _repeated_sources(plan)
        if source and (removal := _mass_removal(plan.change, source)):
            if not (intent.allow_mass_removal or intent.dry_run):
                raise MassRemovalError(removal)
            warnings += [removal] if intent.dry_run else []
        if intent.dry_run or not (plan or source):
            return Outcome(None, plan.change, warnings)
        source, _ = Source.objects.update_or_create(
            name=intent.source, defaults={"kind": intent.source_kind, "checked_at": timezone.now()}
        )
        if not plan:
            return Outcome(None, plan.change, warnings)
        revision, delta = _write(plan, source, intent, progress)
    change = plan.change
    del plan
    if _size(delta) > _BIG_LOAD:
        progress("Preparing answers", 0.85)
        load_snapshot(revision, delta)
    return Outcome(revision, change, warnings)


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


def _write(plan: Plan, source: Source, intent: Intent, progress: Progress) -> tuple[int, Delta]:
    number = Revision.next_id()
    revision = Revision.objects.create(
        id=number,
        lineage_id=number,
        key=intent.key,
        source=source,
        author=intent.author,
        summary=intent.summary,
        file_hash=intent.file_hash,
        counts=asdict(plan.change),
        last_entity=Entity.next_id() - 1 + len(plan.new_entities),
    )
    delta = Delta(
        entities=plan.new_entities,
        claims=_numbered(plan.claims.starting, Claim.next_id(), source),
        edges=_numbered(plan.edges.starting, Edge.next_id(), source),
        ended_claims=plan.claims.ending,
        ended_edges=plan.edges.ending,
        briefly_declared=ints(),
    )
    written = 0

    def on_rows(count: int) -> None:
        nonlocal written
        written += count
        progress("Writing", 0.35 + 0.5 * written / _size(delta))

    plan.texts.save()
    EntityType.objects.bulk_create(plan.new_types)
    insert(Entity, delta.entities.columns(), on_rows)
    _place_providers(delta.entities.id[delta.entities.parent == 0].tolist())
    Claim.objects.filter(id__in=among(delta.ended_claims)).update(until=revision)
    Edge.objects.filter(id__in=among(delta.ended_edges)).update(until=revision)
    for model, rows in ((Claim, delta.claims), (Edge, delta.edges)):
        insert(model, rows.columns() | {"since": np.full(len(rows), revision.id)}, on_rows)
    if _size(delta) > _BIG_LOAD:
        refresh_statistics(Text, SearchText, Entity, Claim, Edge)
    return revision.id, delta


def _numbered(rows: R, first_id: int, source: Source) -> R:
    ids = np.arange(first_id, first_id + len(rows), dtype=np.int32)
    return replace(rows, id=ids, source=np.full(len(rows), source.pk, np.int32))


def _size(delta: Delta) -> int:
    return len(delta.entities) + len(delta.claims) + len(delta.edges)


def _place_providers(entities: list[int]) -> None:
    if entities:
        unit = StorageUnit.objects.order_by("pk").first() or StorageUnit.objects.create(name="Main")
        Provider.objects.bulk_create(Provider(entity_id=id_, storage_unit=unit) for id_ in entities)
