"""A picture as JSON for the page. assets/src/graph/api.ts has the same shapes."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.entities.browsing import ordered_children
from catalog.entities.describe import EntityInfo, describe
from catalog.entities.properties import facts_of
from catalog.vocabulary import Role
from lineage.explorer.layers import Trace
from lineage.explorer.links import Links
from lineage.explorer.overlay import Json, overlays_json, tags_json
from lineage.explorer.picture import Picture, pointing_downstream
from lineage.graph.closure import Reached
from lineage.graph.steps import Effect
from lineage.impact.answer import has_lineage, units_of
from lineage.tags.tagging import Tagging, tagging_of
from lineage.terms import mappings_of, members_of, perspectives_of

COLUMNS_PER_PAGE = 10
_MOST_PINNED = 8


def draw(picture: Picture) -> Json:
    view = picture.view
    links = picture.all_links()
    links = replace(links, script=links.script * view.visible[links.script]).strongest()
    ids = ints(list(dict.fromkeys([*picture.cards.tolist(), *filter(None, links.script.tolist())])))
    groups, tagging = perspectives_of(view, ids), tagging_of(view)
    tags = tags_json(tagging, ids)
    nodes = {
        entity.id: entity_json(entity)
        | tags[entity.id]
        | {
            "columns": len(view.children(entity.id)) if entity.role == "dataset" else 0,
            "groups": {name: parent.name for name, parent in groups[entity.id].items()},
        }
        for entity in describe(view, ids)
    }
    for side in picture.sides:
        nodes[side[0]]["upstream" if side[1] else "downstream"] = {
            "waiting": len(picture.waiting(side)),
            "opened": side in picture.selection.opened,
            "byHand": side in picture.choices.opened,
            "hidden": picture.neighbours.hidden(side),
        }
    focus = picture.choices.focus
    has_columns = picture.seeds == [focus] and nodes[focus]["columns"]
    return {
        "seeds": picture.seeds,
        "moreSeeds": len(picture.waiting_seeds()),
        "business": bool(picture.business),
        "hasTerms": len(mappings_of(view)) > 0,
        "indirect": picture.indirect,
        "leftOutAsIndirect": picture.left_out_as_indirect(),
        "hasLineage": len(links) > 0
        or has_lineage(view, focus)
        or len(members_of(view, focus)) > 0,
        "nodes": list(nodes.values()),
        "links": _links_json(links),
        "overlays": overlays_json(tagging),
        "trace": _trace(picture, tagging, picture.trace) if picture.trace else None,
        "firstColumns": column_page(tagging, focus) if has_columns else None,
    }


def entity_json(entity: EntityInfo) -> Json:
    return entity.as_json() | {"name": entity.label if entity.role == "process" else entity.name}


def _links_json(links: Links) -> list[Json]:
    columns = (
        links.origin.tolist(),
        links.script.tolist(),
        links.other.tolist(),
        links.effect.tolist(),
    )
    return [
        {"from": start, "via": script or None, "to": end, "effect": Effect(effect).word}
        for start, script, end, effect in zip(*columns, strict=True)
    ]


def _trace(picture: Picture, tagging: Tagging, trace: Trace) -> Json:
    view, cards = picture.view, picture.cards
    sides = [trace.columns_in(cards, upstream=upstream) for upstream in (False, True)]
    reached = Reached.joined(sides)
    strongest_first = reached.entity[
        np.lexsort((reached.entity, reached.hops > 0, -reached.effect))
    ]
    columns = ints(list(dict.fromkeys(strongest_first.tolist())))
    by_card: dict[int, list[int]] = defaultdict(list)
    for column, card in zip(columns.tolist(), units_of(view, columns).tolist(), strict=True):
        by_card[card] += [column] * (column != card)
    pinned = ints([column for traced in by_card.values() for column in traced[:_MOST_PINNED]])
    rows = dict(zip(pinned.tolist(), _columns_json(tagging, pinned), strict=True))

    links = Links.joined(
        [
            pointing_downstream(trace.column_links(cards, upstream=up), upstream=up)
            for up in (False, True)
        ]
    )
    links = links[picture.indirect | (links.effect != Effect.INDIRECT)]
    links = links[view.visible[links.origin] & view.visible[links.other]]
    inside = np.isin(units_of(view, links.origin), cards) & np.isin(
        units_of(view, links.other), cards
    )
    links = links[inside]

    def row_or_card(ends: Ints) -> Ints:
        return np.where(np.isin(ends, pinned), ends, units_of(view, ends))

    links = replace(
        links,
        origin=row_or_card(links.origin),
        script=links.script * view.visible[links.script],
        other=row_or_card(links.other),
    )
    return {
        "column": entity_json(describe(view, [trace.column])[0]),
        "cards": {
            card: {"pinned": [rows[column] for column in traced[:_MOST_PINNED]], "all": traced}
            for card, traced in by_card.items()
        },
        "links": _links_json(links.strongest()),
        "cardsBeyond": trace.card_count() - len(by_card),
    }


def _columns_json(tagging: Tagging, columns: Ints) -> list[Json]:
    view = tagging.view
    facts, tags = facts_of(view, columns), tags_json(tagging, columns)
    return [
        {"id": column.id, "name": column.name, "dataType": facts[column.id].data_type[:40]}
        | tags[column.id]
        for column in describe(view, columns)
    ]


def column_page(tagging: Tagging, card: int, containing: str = "", page: int = 1) -> Json:
    columns = ordered_children(tagging.view, tagging.view.require(card), containing)
    shown = columns[(page - 1) * COLUMNS_PER_PAGE :][:COLUMNS_PER_PAGE]
    return {"total": len(columns), "page": page, "rows": _columns_json(tagging, shown)}


def default_hops(view: View, focus: int) -> int:
    """A schema opens on its own tables alone."""
    return int(view.state.role[view.require(focus)] != Role.CONTAINER)
