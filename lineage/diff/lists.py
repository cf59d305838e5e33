"""A comparison as named lists, which pages, routes and commands all show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.arrays import Ints
from catalog.entity import EntityInfo
from catalog.models import Tag
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EdgeKind, Role
from lineage.diff.comparison import Comparison, Held
from lineage.diff.links import Pairs
from lineage.tags.propagation import Holding

Json = dict[str, Any]


@dataclass(frozen=True)
class Item:
    """An entity, with the other end of an edge or link, or with a tag."""

    entity: EntityInfo
    other: EntityInfo | None = None
    word: str = ""  # the edge's kind, or the tag's name

    def as_json(self) -> str | Json:
        if self.other:
            return {"from": self.entity.path, "to": self.other.path, "kind": self.word}
        return {"path": self.entity.path, "tag": self.word} if self.word else self.entity.path


@dataclass(frozen=True)
class Listing:
    subject: str
    change: str
    title: str
    reader: CatalogReader  # the side in which its entities live
    total: int
    items: Callable[[slice], list[Item]]

    @property
    def key(self) -> str:
        return f"{self.subject}-{self.change}"

    def as_json(self, page: slice) -> Json:
        items = [item.as_json() for item in self.items(page)]
        return {"key": self.key, "title": self.title, "total": self.total, "items": items}


def listings(comparison: Comparison) -> tuple[list[Listing], int]:
    """Links come first, since they are what people mean by lineage. Also how many are hidden."""
    before, after = comparison.before, comparison.after
    links, entities, edges = comparison.links, comparison.entities, comparison.edges
    tags = comparison.tags(Holding.OWN, Holding.INHERITED)
    found = [
        _pairs("links", "added", "Links gained", after, links.added),
        _pairs("links", "removed", "Links lost", before, links.removed),
        _entities("added", after, entities.added),
        _entities("changed", after, comparison.changed),
        _entities("removed", before, entities.removed),
        held_listing("added", "Tags gained", after, tags.added),
        held_listing("removed", "Tags lost", before, tags.removed),
        _pairs("edges", "added", "Edges added", after, edges.added),
        _pairs("edges", "removed", "Edges removed", before, edges.removed),
    ]
    return found, links.hidden + entities.hidden + edges.hidden + tags.hidden


def diff_as_json(comparison: Comparison, page: slice = slice(None)) -> Json:
    found, hidden = listings(comparison)
    result: Json = {
        "from": comparison.before.revision,
        "to": comparison.after.revision,
        "hidden": hidden,
        "totals": {},
    }
    for listing in found:
        items = [item.as_json() for item in listing.items(page)]
        result.setdefault(listing.subject, {})[listing.change] = items
        result["totals"].setdefault(listing.subject, {})[listing.change] = listing.total
    return result


def _data_first(reader: CatalogReader, entities: Ints) -> Ints:
    """An order that puts the insides of scripts last."""
    return np.argsort(reader.state.role[entities] == Role.PROCESS, kind="stable")


def _entities(change: str, reader: CatalogReader, entities: Ints) -> Listing:
    def items(page: slice) -> list[Item]:
        return list(map(Item, reader.describe(entities[_data_first(reader, entities)][page])))

    return Listing("entities", change, f"Entities {change}", reader, len(entities), items)


def _pairs(subject: str, change: str, title: str, reader: CatalogReader, pairs: Pairs) -> Listing:
    def items(page: slice) -> list[Item]:
        shown = pairs[np.lexsort((pairs.start, pairs.end, pairs.kind))][page]
        kinds = (EdgeKind(kind).name for kind in shown.kind.tolist())
        return list(map(Item, reader.describe(shown.start), reader.describe(shown.end), kinds))

    return Listing(subject, change, title, reader, len(pairs), items)


def held_listing(change: str, title: str, reader: CatalogReader, held: Held) -> Listing:
    def items(page: slice) -> list[Item]:
        shown = held[_data_first(reader, held.entity)][page]
        names = dict(Tag.objects.values_list("id", "name"))
        entities = reader.describe(shown.entity)
        return [
            Item(e, word=names[tag]) for e, tag in zip(entities, shown.tag.tolist(), strict=True)
        ]

    return Listing("tags", change, title, reader, len(held), items)
