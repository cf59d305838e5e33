"""Making a revision. Whatever changes the catalog ends here, under the write lock."""

import uuid
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from catalog.database.bulk import among, insert, refresh_statistics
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
from catalog.progress import Progress, silent
from catalog.snapshot.delta import Delta
from catalog.snapshot.loader import last_lineage_revision
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows, RedirectRows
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

    def __bool__(self) -> bool:
        return bool(self.claims or self.edges or self.redirects)

    @property
    def change(self) -> Change:
        claims, edges = self.claims, self.edges
        added, changed, removed = (
            rows.strength[rows.entity != rows.provider]  # a provider names itself
            for rows in (claims.added, claims.changed_to, claims.removed)
        )
        # An annotation that comes or goes changes an entity; it does not add or remove one.
        came, went = (int((strength > Strength.ANNOTATES).sum()) for strength in (added, removed))
        # Hiding an edge takes one away, and showing it again adds one.
        flipped = int(edges.added.hidden.sum()) - int(edges.removed.hidden.sum())
        return Change(
            entities=Counts(came, len(added) + len(changed) + len(removed) - came - went, went),
            edges=Counts(
                len(edges.added) - flipped, len(edges.changed_to), len(edges.removed) + flipped
            ),
        )

    def delta(self, source_id: int, *, is_undo: bool = False) -> Delta:
        ending = ClaimRows.joined([self.claims.changed_from, self.claims.removed])
        return Delta(
            entities=self.new_entities,
            claims=_numbered(self.claims.starting, Claim.next_id(), source_id),
            edges=_numbered(self.edges.starting, Edge.next_id(), source_id),
            ended_claims=self.claims.ending,
            ended_edges=self.edges.ending,
            undeclared=ending.entity[(ending.strength == Strength.DECLARES) & (not is_undo)],
        )


@dataclass(frozen=True)
class RevisionMeta:
    source: Source
    author: str
    summary: str
    file_hash: str = ""
    key: uuid.UUID = field(default_factory=uuid.uuid4)
    undoes: int | None = None
    tags: Counts | None = None  # the caller writes these rows


def new_revision(stamp: RevisionMeta, plan: Plan | None = None) -> Revision:
    number = Revision.next_id()
    return Revision.objects.create(
        id=number,
        lineage_id=number if plan else last_lineage_revision(before=number) or None,
        key=stamp.key,
        source=stamp.source,
        author=stamp.author[:200],
        summary=stamp.summary,
        file_hash=stamp.file_hash,
        undoes_id=stamp.undoes,
        counts=asdict(plan.change if plan else Change())
        | ({"tags": asdict(stamp.tags)} if stamp.tags else {}),
        last_entity=Entity.next_id() - 1 + (len(plan.new_entities) if plan else 0),
    )


def write_revision(
    plan: Plan, stamp: RevisionMeta, progress: Progress = silent
) -> tuple[Revision, Delta]:
    revision = new_revision(stamp, plan)
    delta = plan.delta(stamp.source.pk, is_undo=stamp.undoes is not None)
    written = 0

    def on_rows(count: int) -> None:
        nonlocal written
        written += count
        progress("Writing", 0.35 + 0.5 * written / max(written, delta.size))

    if plan.texts:
        plan.texts.save()
    EntityType.objects.bulk_create(plan.new_types)
    insert(Entity, delta.entities.columns(), on_rows)
    _place_providers(delta.entities.id[delta.entities.parent == 0].tolist())
    redirects = _numbered(plan.redirects.starting, Redirect.next_id(), stamp.source.pk)
    for model, ended, rows in (
        (Claim, delta.ended_claims, delta.claims),
        (Edge, delta.ended_edges, delta.edges),
        (Redirect, plan.redirects.ending, redirects),
    ):
        if len(ended):
            model.objects.filter(id__in=among(ended)).update(until=revision)
        insert(model, rows.columns() | {"since": np.full(len(rows), revision.id)}, on_rows)
    if delta.size > BIG_LOAD:
        refresh_statistics(Text, SearchText, Entity, Claim, Edge)
    return revision, delta


def _numbered(rows: R, first_id: int, source_id: int) -> R:
    ids = np.arange(first_id, first_id + len(rows), dtype=np.int32)
    return replace(rows, id=ids, source=np.where(rows.source, rows.source, np.int32(source_id)))


def _place_providers(entities: list[int]) -> None:
    if entities:
        unit = StorageUnit.objects.order_by("pk").first() or StorageUnit.objects.create(name="Main")
        Provider.objects.bulk_create(Provider(entity_id=id_, storage_unit=unit) for id_ in entities)
