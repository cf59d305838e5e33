"""Ends people's work on an entity that has vanished, once a steward has seen it in health."""

from dataclasses import replace

from django.db.models import Q

from catalog.database.lock import write_lock
from catalog.errors import ForbiddenError, HeadwaterError
from catalog.models import Assignment, Block
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.write.counts import Counts
from catalog.write.difference import Difference
from catalog.write.editor import Editor, manual_revision_meta
from catalog.write.revision import Plan, write_revision


def dismiss_work(reader: CatalogReader, entity: int, editor: Editor) -> int:
    """End its tags, blocks, descriptions, hides and hand-made edges. Returns the revision."""
    reader.require_whole_catalog("dismiss work")
    if reader.user and not reader.user.may_curate:
        raise ForbiddenError("Only stewards and admins may dismiss work.")
    with write_lock(wait=editor.wait):
        reader = reader.latest()
        info = reader.with_vanished().describe_one(entity)
        if reader.state.alive[entity]:
            raise HeadwaterError(f"{info.path} has not vanished. Change it on its own page.")
        meta = manual_revision_meta(editor, f"Dismissed the work on {info.label}, which is gone")
        rows = reader.state.rows
        claims = rows.claims[
            (rows.claims.source == meta.source.pk) & (rows.claims.entity == entity)
        ]
        edges = rows.edges[rows.edges.source == meta.source.pk]
        edges = edges[(edges.start == entity) | (edges.end == entity)]
        assignments = Assignment.objects.filter(OPEN, source=meta.source, entity=entity)
        blocks = Block.objects.filter(OPEN, Q(entity=entity) | Q(start=entity) | Q(origin=entity))
        tag_count = assignments.count() + blocks.count()
        if not (len(claims) or len(edges) or tag_count):
            raise HeadwaterError(f"People have left no work on {info.path}.")

        plan = replace(
            Plan.none(),
            claims=Difference.of(added=claims[:0], removed=claims),
            edges=Difference.of(added=edges[:0], removed=edges),
        )
        counts = Counts(removed=tag_count) if tag_count else None
        revision, _ = write_revision(plan, replace(meta, tags=counts))
        assignments.update(until=revision)
        blocks.update(until=revision)
    return revision.id
