"""A picture as JSON for the page. assets/src/graph/api.ts has the same shapes."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from catalog.arrays import Ints, ints
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from lineage.explorer.layers import Trace
from lineage.explorer.overlay import Json, overlays_json, tags_json
from lineage.explorer.picture import Picture, pointing_downstream
from lineage.flows.graphs import has_lineage
from lineage.flows.links import Links
from lineage.flows.terms import mappings_of, members_of, perspectives_of
from lineage.graph.closure import Reached
from lineage.tags.entity_tags import EntityTags, entity_tags_of

COLUMNS_PER_PAGE = 10
_MOST_PINNED = 8


def draw(picture: Picture) -> Json:
    reader = picture.reader
    links = picture.all_links()
    links = replace(links, script=links.script * reader.visible[links.script]).strongest()
    ids = ints(list(dict.fromkeys([*picture.cards.tolist(), *filter(None, links.script.tolist())])))
    groups, tagging = perspectives_of(reader, ids), entity_tags_of(reader)
    tags = tags_json(tagging, ids)
    nodes = {
        entity.id: entity_json(entity)
        | tags[entity.id]
        | {
            "columns": len(reader.children(entity.id)) if entity.role == "dataset" else 0,
            "groups": {name: parent.name for name, parent in groups[entity.id].items()},
        }
        for entity in reader.describe(ids)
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
        "hasTerms": len(mappings_of(reader)) > 0,
        "indirect": picture.indirect,
        "leftOutAsIndirect": picture.left_out_as_indirect(),
        "hasLineage": len(links) > 0
        or has_lineage(reader, focus)
        or len(members_of(reader, focus)) > 0,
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


def _trace(picture: Picture, tagging: EntityTags, trace: Trace) -> Json:
    reader, cards = picture.reader, picture.cards
    sides = [trace.columns_in(cards, upstream=upstream) for upstream in (False, True)]
    reached = Reached.joined(sides)
    strongest_first = reached.entity[
        np.lexsort((reached.entity, reached.hops > 0, -reached.effect))
    ]
    columns = ints(list(dict.fromkeys(strongest_first.tolist())))
    by_card: dict[int, list[int]] = defaultdict(list)
    for column, card in zip(columns.tolist(), reader.roll_up(columns).tolist(), strict=True):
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
    links = links[reader.visible[links.origin] & reader.visible[links.other]]
    inside = np.isin(reader.roll_up(links.origin), cards) & np.isin(
        reader.roll_up(links.other), cards
    )
    links = links[inside]

    def row_or_card(ends: Ints) -> Ints:
        return np.where(np.isin(ends, pinned), ends, reader.roll_up(ends))

    links = replace(
        links,
        origin=row_or_card(links.origin),
        script=links.script * reader.visible[links.script],
        other=row_or_card(links.other),
    )
    return {
        "column": entity_json(reader.describe([trace.column])[0]),
        "cards": {
            card: {"pinned": [rows[column] for column in traced[:_MOST_PINNED]], "all": traced}
            for card, traced in by_card.items()
        },
        "links": _links_json(links.strongest()),
        "cardsBeyond": trace.card_count() - len(by_card),
    }


def _columns_json(tagging: EntityTags, columns: Ints) -> list[Json]:
    reader = tagging.reader
    facts, tags = reader.properties(columns), tags_json(tagging, columns)
    return [
        {"id": column.id, "name": column.name, "dataType": facts[column.id].data_type[:40]}
        | tags[column.id]
        for column in reader.describe(columns)
    ]


def column_page(tagging: EntityTags, card: int, containing: str = "", page: int = 1) -> Json:
    columns = tagging.reader.ordered_children(tagging.reader.require(card), containing)
    shown = columns[(page - 1) * COLUMNS_PER_PAGE :][:COLUMNS_PER_PAGE]
    return {"total": len(columns), "page": page, "rows": _columns_json(tagging, shown)}


def default_hops(reader: CatalogReader, focus: int) -> int:
    """A schema opens on its own tables alone."""
    return int(reader.state.role[reader.require(focus)] != Role.CONTAINER)
