"""What a change would do, for a person to read before applying it."""

import numpy as np

from catalog.access.gate import whole_view
from catalog.arrays import Ints
from catalog.batch.properties import decode
from catalog.entities.describe import describe
from catalog.entities.facts import Facts
from catalog.models import Source, Tag
from catalog.snapshot.draft import Draft
from catalog.snapshot.property_sets import property_sets_of
from lineage.changes.comparison import Comparison
from lineage.changes.lists import Json, held_listing, listings
from lineage.changes.renames import likely_renames
from lineage.tags.spreads import Holding

MOST_LISTED = 500


def preview_of(draft: Draft) -> Json:
    return preview_from(Comparison(whole_view(draft.base), whole_view(draft.snapshot())))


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
        "against": comparison.before.snapshot.revision,
        "vanishing": _vanishing(comparison),
        "renames": {"total": len(renames), "items": renames[:MOST_LISTED]},
        "lists": [listing.as_json(slice(MOST_LISTED)) for listing in shown],
    }


def _vanishing(comparison: Comparison) -> Json:
    """The entities that would go although they are tagged, described or linked by hand."""
    view, state = comparison.before, comparison.before.state
    removed = np.flatnonzero(state.alive & ~comparison.after.state.alive[: len(state.alive)])
    people = Source.objects.filter(name=Source.PEOPLE).values_list("id", flat=True).first() or 0
    claims, edges = state.ledger.claims, state.ledger.edges
    edges = edges[(edges.source == people) & (edges.hidden == 0)]
    own, sets = comparison.spreads[0].assignments, property_sets_of(view.snapshot, removed)
    is_described = np.array(
        [bool(Facts(decode(text)).description) for text in sets.texts], np.bool_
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
        rows.tolist(), describe(view, removed[rows[:MOST_LISTED]]), strict=False
    ):
        tags = [names[tag] for tag in np.unique(own.tag[own.entity == entity.id]).tolist()]
        others = [
            what
            for what, found in zip(holders, has[:, row], strict=True)
            if found and what != "tags"
        ]
        items.append({"id": entity.id, "path": entity.path, "tags": tags, "has": others})
    return {"total": len(rows), "items": items}
