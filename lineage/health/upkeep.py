"""Checks of sources, imports, and people's work on what has vanished."""

from datetime import timedelta

import numpy as np
from django.conf import settings
from django.utils import timezone

from catalog.arrays import distinct_rows, ints, rows_among
from catalog.batch.properties import decode
from catalog.database.bulk import read_columns, read_rows
from catalog.errors import quoted
from catalog.models import Assignment, Block, Claim, Edge, Source, Tag, Text
from catalog.models.history import OPEN, valid_at
from catalog.properties import PropertySet
from catalog.read.conformity import misfits
from catalog.read.reader import CatalogReader
from catalog.read.sources import sources
from catalog.snapshot.rows import ClaimRows, EdgeRows
from catalog.vocabulary import Role, Strength
from lineage.health.findings import Finding, Findings
from lineage.jobs.models import Job


def vanished_tags(reader: CatalogReader) -> Findings:
    return _on_what_vanished(reader, Assignment, "It is gone, but still has the tag {}.")


def vanished_blocks(reader: CatalogReader) -> Findings:
    return _on_what_vanished(reader, Block, "It is gone, but a block of {} still names it.")


def _on_what_vanished(
    reader: CatalogReader, model: type[Assignment | Block], message: str
) -> Findings:
    standing = model.objects.filter(valid_at(reader.revision))
    tags, *places = read_columns(standing, "tag", *model.PLACES)
    entities, tags = np.concatenate(places), np.tile(tags, len(places))
    gone = (entities != 0) & ~reader.state.alive[entities]
    names = {0: "every tag"} | dict(Tag.objects.values_list("id", "name"))
    return Findings.about(
        reader.with_vanished(),
        lambda _, tag: message.format(names[tag]),
        entities[gone],
        extra=tags[gone],
    )


def vanished_edits(reader: CatalogReader) -> Findings:
    written = Claim.objects.filter(valid_at(reader.revision), source__name=Source.PEOPLE)
    (entities,) = read_columns(written, "entity")
    gone = entities[~reader.state.alive[entities]]
    return Findings.about(
        reader.with_vanished(), lambda _: "It is gone, but people had described it.", gone
    )


def dropped_but_claimed(reader: CatalogReader) -> Findings:
    """A source that was removed, or a revision that was undone, is no disagreement."""
    active = {
        s.id: s.name for s in sources(reader) if not s.is_removed and s.kind != Source.Kind.PEOPLE
    }
    if len(active) < 2:
        return Findings.of([])
    state, ledger = reader.state, reader.state.rows
    ended = {"until__lte": reader.revision, "until__undoes": None, "source__in": active}
    claims = read_rows(Claim.objects.filter(~OPEN, strength=Strength.DECLARES, **ended), ClaimRows)
    claims = claims[state.alive[claims.entity] & (state.role[claims.entity] != Role.CONTAINER)]
    claims = claims[~rows_among(claims.key(), ledger.claims.key())]
    claims = claims[distinct_rows(*claims.key())[0]]
    tops = claims[~rows_among([claims.source, state.tree.parent[claims.entity]], claims.key())]

    edges, counted = (
        read_rows(Edge.objects.filter(~OPEN, **ended), EdgeRows),
        ledger.edges[state.edge_is_live],
    )
    edges = edges[
        rows_among(edges.key()[1:4], counted.key()[1:4])
        & ~rows_among(edges.key()[:4], counted.key()[:4])
    ]
    edges = edges[distinct_rows(*edges.key()[:4])[0]]
    return Findings.about(
        reader,
        lambda _, source: (
            f"{quoted(active[source])} dropped it, but another source still claims it."
        ),
        tops.entity,
        extra=tops.source,
    ) + Findings.about(
        reader,
        lambda _, end, source: (
            f"{quoted(active[source])} dropped its edge to {end.path}, but another source has it."
        ),
        edges.start,
        edges.end,
        extra=edges.source,
    )


def script_errors(reader: CatalogReader) -> Findings:
    texts = Text.objects.filter(kind=Text.Kind.ENTITY_PROPERTIES, value__icontains='"error":[')
    errors = {
        id_: PropertySet(decode(value)).error for id_, value in texts.values_list("id", "value")
    }
    claims = reader.state.rows.claims
    claims = claims[np.isin(claims.properties, [id_ for id_, error in errors.items() if error])]
    claims = claims[np.unique(claims.entity, return_index=True)[1]]
    return Findings.about(
        reader,
        lambda script, text: (
            f"The scanner failed on it: {quoted(errors[text], 300)}"
            if reader.can_read_code(script.id)
            else "The scanner failed on it."
        ),
        claims.entity,
        extra=claims.properties,
    )


def stale_sources(reader: CatalogReader) -> Findings:
    return Findings.of(
        [
            Finding(None, f"{quoted(s.name)} last spoke on {s.checked_at:%Y-%m-%d}.")
            for s in sources(reader)
            if s.is_stale
        ]
    )


def failed_imports(reader: CatalogReader) -> Findings:
    """The latest of each source, unless an import has succeeded since."""
    if reader.restricted:
        return Findings.of([])
    recent = timezone.now() - timedelta(days=settings.STALE_DAYS)
    failed = Job.objects.filter(
        kind=Job.Kind.IMPORT, state=Job.State.FAILED, cancelled_by="", created_at__gt=recent
    )
    latest = {job.arguments["source"]: job for job in failed.defer("result").order_by("created_at")}
    checked = dict(Source.objects.filter(name__in=latest).values_list("name", "checked_at"))
    return Findings.of(
        [
            Finding(
                None,
                f"The import of {quoted(job.title)} as {quoted(source)} "
                f"failed on {job.created_at:%Y-%m-%d}. {job.error}",
            )
            for source, job in latest.items()
            if source not in checked or checked[source] < job.created_at
        ]
    )


def invalid_attributes(reader: CatalogReader) -> Findings:
    found = list(misfits(reader.snapshot, reader.snapshot.type_names))
    messages = [" ".join(faults.values()) for _, faults in found]
    return Findings.about(
        reader,
        lambda _, group: messages[group],
        np.concatenate([ints(), *(entities for entities, _ in found)]),
        extra=np.arange(len(found)).repeat([len(entities) for entities, _ in found]),
    )
