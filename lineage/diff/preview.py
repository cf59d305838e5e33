"""What a change would do, for a person to read before applying it."""

import numpy as np

from catalog.arrays import Ints
from catalog.batch.properties import decode
from catalog.models import Source, Tag
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.snapshot.draft import Draft
from lineage.diff.comparison import Comparison
from lineage.diff.lists import Json, held_listing, listings
from lineage.diff.renames import likely_renames
from lineage.tags.propagation import Holding

MOST_LISTED = 500


def preview_of(draft: Draft) -> Json:
    return preview_from(
        Comparison(
            CatalogReader.unrestricted(draft.base), CatalogReader.unrestricted(draft.snapshot())
        )
    )


def preview_from(comparison: Comparison) -> Json:
    """Each list has its total, and its first items."""
    inherited = comparison.tags(Holding.INHERITED)
    shown = [listing for listing in listings(comparison)[0] if listing.subject != "tags"]
    shown += [
        held_listing("added", "Inherited tags gained", comparison.after, inherited.added),
        held_listing("removed", "Inherited tags lost", comparison.before, inherited.removed),
    ]
    renames = [rename.as_json() for rename in likely_renames(comparison)]
    return {
        "against": comparison.before.revision,
        "vanishing": _vanishing(comparison),
        "renames": {"total": len(renames), "items": renames[:MOST_LISTED]},
        "lists": [listing.as_json(slice(MOST_LISTED)) for listing in shown],
    }


def _vanishing(comparison: Comparison) -> Json:
    """The entities that would go although they are tagged, described or linked by hand."""
    reader, state = comparison.before, comparison.before.state
    removed = np.flatnonzero(state.alive & ~comparison.after.state.alive[: len(state.alive)])
    people = Source.objects.filter(name=Source.PEOPLE).values_list("id", flat=True).first() or 0
    claims, edges = state.rows.claims, state.rows.edges
    edges = edges[(edges.source == people) & (edges.hidden == 0)]
    own, sets = comparison.spreads[0].assignments, reader.snapshot.properties(removed)
    is_described = np.array(
        [bool(PropertySet(decode(text)).description) for text in sets.texts], np.bool_
    )
    holders: dict[str, Ints] = {
        "tags": own.entity,
        "a block": comparison.spreads[0].blocks.entity,
        "edits by hand": claims.entity[claims.source == people],
        "edges by hand": np.append(edges.start, edges.end),
        "a description": removed[is_described[sets.of_entity]],
    }
    has = np.array([np.isin(removed, entities) for entities in holders.values()])
    # People's own work comes before a description that was only imported.
    rows = np.flatnonzero(has.any(axis=0))
    rows = rows[np.argsort(~has[:-1, rows].any(axis=0), kind="stable")]
    names, items = dict(Tag.objects.values_list("id", "name")), []
    for row, entity in zip(
        rows.tolist(), reader.describe(removed[rows[:MOST_LISTED]]), strict=False
    ):
        tags = [names[tag] for tag in np.unique(own.tag[own.entity == entity.id]).tolist()]
        others = [
            what
            for what, found in zip(holders, has[:, row], strict=True)
            if found and what != "tags"
        ]
        items.append({"id": entity.id, "path": entity.path, "tags": tags, "has": others})
    return {"total": len(rows), "items": items}
