"""Marking on a drawn picture what has changed since an earlier revision."""

from dataclasses import replace

import numpy as np

from catalog.arrays import ints
from catalog.read.reader import CatalogReader
from lineage.diff.comparison import Comparison
from lineage.diff.links import Pairs
from lineage.explorer.graph_json import draw
from lineage.explorer.overlay import Json
from lineage.explorer.picture import Picture


def draw_changes(picture: Picture, before: CatalogReader) -> Json:
    """Today's picture, and the links that it has lost, with the cards at their ends."""
    drawn, after = draw(picture), picture.reader
    comparison = Comparison(before, after)
    entities, links = comparison.entities, comparison.links
    gained, lost = _between_cards(after, links.added), _between_cards(before, links.removed)
    earlier = _earlier_drawing(picture, before)
    had = {(link["from"], link["to"]) for link in earlier["links"]}
    has = {(link["from"], link["to"]) for link in drawn["links"]}
    for link in drawn["links"]:
        if (pair := (link["from"], link["to"])) in gained or pair in lost:
            link["change"] = "changed" if pair in had or pair in lost else "added"
    gone = [
        link | {"change": "removed", "via": None}
        for link in earlier["links"]
        if (link["from"], link["to"]) in lost - has
    ]
    drawn["links"] += gone
    new_columns = set(zip(links.added.start.tolist(), links.added.end.tolist(), strict=True))
    for link in drawn["trace"]["links"] if drawn["trace"] else ():
        if (link["from"], link["to"]) in new_columns:
            link["change"] = "added"

    missing = {link[end] for link in gone for end in ("from", "to")} - {
        n["id"] for n in drawn["nodes"]
    }
    bare = {"columns": 0, "upstream": None, "downstream": None}
    drawn["nodes"] += [node | bare for node in earlier["nodes"] if node["id"] in missing]
    touched = [
        after.roll_up(np.append(entities.added, comparison.changed)),
        before.roll_up(entities.removed),
    ]
    cards = ints([node["id"] for node in drawn["nodes"]])
    for change, marked in (
        ("changed", np.concatenate(touched)),
        ("added", entities.added),
        ("removed", entities.removed),
    ):
        for node, is_marked in zip(drawn["nodes"], np.isin(cards, marked), strict=True):
            node |= {"change": change} if is_marked else {}
    return drawn | {"since": before.revision}


def _between_cards(reader: CatalogReader, links: Pairs) -> set[tuple[int, int]]:
    ends = (reader.roll_up(column).tolist() for column in (links.start, links.end))
    return set(zip(*ends, strict=True))


def _earlier_drawing(picture: Picture, before: CatalogReader) -> Json:
    def was_there(entity: int) -> bool:
        return entity < len(before.named) and bool(before.named[entity])

    choices = picture.choices
    if not was_there(choices.focus):
        return {"nodes": [], "links": []}
    return draw(
        Picture(
            before,
            replace(choices, trace=None, indirect=picture.indirect, business=picture.business),
        )
    )
