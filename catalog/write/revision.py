"""Writes a revision. Whatever changes the catalog ends here, under the write lock."""

import uuid
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from catalog.arrays import Ints, ints
from catalog.database.bulk import among, insert, refresh_statistics
from catalog.database.indexes import are_some_missing, build_missing
from catalog.models import (
    Claim,
    Edge,
    Entity,
    EntityType,
    Provider,
    Redirect,
    Revision,
    SearchText,
    Source,
    StorageUnit,
    Text,
)
from catalog.models.history import Versioned
from catalog.progress import Progress, silent
from catalog.snapshot.delta import Delta, last_lineage_revision
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows, RedirectRows, VersionedRows
from catalog.vocabulary import Strength
from catalog.write.counts import Change, Counts
from catalog.write.difference import Difference, R
from catalog.write.texts import TextNumbering

BIG_LOAD = 10_000  # rows


@dataclass(frozen=True)
class Plan:
    """The rows that a revision would start and end. Source 0 is the revision's own."""

    claims: Difference[ClaimRows]
    edges: Difference[EdgeRows]
    redirects: Difference[RedirectRows]
    new_entities: EntityRows = field(default_factory=EntityRows.none)
    texts: TextNumbering | None = None
    new_types: list[EntityType] = field(default_factory=list)

    @classmethod
    def none(cls) -> "Plan":
        """The plan that changes nothing."""
        return cls(
            claims=Difference.of(ClaimRows.none(), ClaimRows.none()),
            edges=Difference.of(EdgeRows.none(), EdgeRows.none()),
            redirects=Difference.of(RedirectRows.none(), RedirectRows.none()),
        )

    def __bool__(self) -> bool:
        return bool(self.claims or self.edges or self.redirects)

    @property
    def change(self) -> Change:
        """The counts that users are shown."""
        return Change(entities=_count_entities(self.claims), edges=_count_edges(self.edges))

    def delta(self, source_id: int, *, is_undo: bool = False) -> Delta:
        """The plan as a snapshot takes it, with ids given to the new rows."""
        ending = ClaimRows.joined([self.claims.changed_from, self.claims.removed])
        undeclared = ints() if is_undo else ending.entity[ending.strength == Strength.DECLARES]
        return Delta(
            entities=self.new_entities,
            claims=_numbered(self.claims.starting, Claim.next_id(), source_id),
            edges=_numbered(self.edges.starting, Edge.next_id(), source_id),
            ended_claims=self.claims.ending,
            ended_edges=self.edges.ending,
            undeclared=undeclared,
        )


def _count_entities(claims: Difference[ClaimRows]) -> Counts:
    """Count entities, not providers. An annotation that comes or goes only changes its entity."""

    def strengths(rows: ClaimRows) -> Ints:
        is_provider = rows.entity == rows.provider
        found: Ints = rows.strength[~is_provider]
        return found

    starting = strengths(claims.added)
    ending = strengths(claims.removed)
    added = int((starting > Strength.ANNOTATES).sum())
    removed = int((ending > Strength.ANNOTATES).sum())
    annotated = len(starting) - added + len(ending) - removed
    changed = len(strengths(claims.changed_to)) + annotated
    return Counts(added=added, changed=changed, removed=removed)


def _count_edges(edges: Difference[EdgeRows]) -> Counts:
    """Count edges. Hiding one adds a row but removes an edge, and showing it is the reverse."""
    hidden = int(edges.added.hidden.sum())
    shown_again = int(edges.removed.hidden.sum())
    return Counts(
        added=len(edges.added) - hidden + shown_again,
        changed=len(edges.changed_to),
        removed=len(edges.removed) - shown_again + hidden,
    )


@dataclass(frozen=True)
class RevisionMeta:
    """Who makes a revision, and why."""

    source: Source
    author: str
    summary: str
    file_hash: str = ""
    key: uuid.UUID = field(default_factory=uuid.uuid4)
    undoes: int | None = None
    tags: Counts | None = None  # of assignments and blocks, which the caller writes
    read_options: dict[str, str | bool] | None = None


def new_revision(meta: RevisionMeta, plan: Plan | None = None) -> Revision:
    """Create the Revision row alone. Without a plan, it shares the lineage of the one before."""
    number = Revision.next_id()
    last_entity = Entity.next_id() - 1
    if plan:
        lineage = number
        counts = asdict(plan.change)
        last_entity += len(plan.new_entities)
    else:
        lineage = last_lineage_revision(before=number)
        counts = asdict(Change())
    if meta.tags:
        counts["tags"] = asdict(meta.tags)
    return Revision.objects.create(
        id=number,
        lineage_id=lineage or None,
        key=meta.key,
        source=meta.source,
        author=meta.author[:200],
        summary=meta.summary,
        file_hash=meta.file_hash,
        undoes_id=meta.undoes,
        counts=counts,
        last_entity=last_entity,
        read_options=meta.read_options,
    )


def write_revision(
    plan: Plan, meta: RevisionMeta, progress: Progress = silent
) -> tuple[Revision, Delta]:
    """Create a revision, and write all the rows of its plan."""
    revision = new_revision(meta, plan)
    delta = plan.delta(meta.source.pk, is_undo=meta.undoes is not None)
    written = 0

    def on_rows(count: int) -> None:
        nonlocal written
        written += count
        progress("Writing", 0.35 + 0.5 * written / max(written, delta.size))

    def write_table(model: type[Versioned], ended_ids: Ints, new: VersionedRows) -> None:
        end_rows(model, ended_ids, revision)
        since = np.broadcast_to(np.int32(revision.id), len(new))
        insert(model, new.columns() | {"since": since}, on_rows)

    with plan.texts.saving() if plan.texts else nullcontext():
        EntityType.objects.bulk_create(plan.new_types)
        insert(Entity, delta.entities.columns(), on_rows)
        _create_providers(delta.entities.id[delta.entities.parent == 0].tolist())
        redirects = _numbered(plan.redirects.starting, Redirect.next_id(), meta.source.pk)
        write_table(Claim, delta.ended_claims, delta.claims)
        write_table(Edge, delta.ended_edges, delta.edges)
        write_table(Redirect, plan.redirects.ending, redirects)
    build_missing()
    if delta.size > BIG_LOAD:
        is_first_load = are_some_missing()
        refresh_statistics(Text, SearchText, Entity, Claim, Edge, roughly=is_first_load)
    return revision, delta


def end_rows(model: type[Versioned], ids: Ints, revision: Revision) -> None:
    """Record that these rows are valid until this revision."""
    if len(ids):
        model._default_manager.filter(id__in=among(ids)).update(until=revision)


def _numbered(rows: R, first_id: int, source_id: int) -> R:
    """Give new rows their ids, and this source to those that have none."""
    ids = np.arange(first_id, first_id + len(rows), dtype=np.int32)
    return replace(rows, id=ids, source=np.where(rows.source, rows.source, np.int32(source_id)))


def _create_providers(entities: list[int]) -> None:
    """Put new root entities in the first storage unit."""
    if not entities:
        return
    storage_unit = StorageUnit.objects.order_by("pk").first()
    if storage_unit is None:
        storage_unit = StorageUnit.objects.create(name="Main")
    Provider.objects.bulk_create(
        Provider(entity_id=entity, storage_unit=storage_unit) for entity in entities
    )
