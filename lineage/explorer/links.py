"""Lists a graph's links for its table, and the stored edges behind one link."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, ints, zero_unless
from catalog.entity import HIDDEN, EntityInfo
from catalog.lazy_list import LazyList
from catalog.read.edges import EdgeInfo
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect
from lineage.explorer.graph import LineageGraph
from lineage.flows.graphs import graph_of
from lineage.flows.links import Links
from lineage.flows.terms import meanings_of
from lineage.graph.paths import steps_between


@dataclass(frozen=True)
class LinkInfo:
    start: EntityInfo
    script: EntityInfo | None  # `HIDDEN` if the user may not see it
    end: EntityInfo
    effect: str


def links_in(graph: LineageGraph) -> LazyList[LinkInfo]:
    links = graph.links()
    return LazyList(len(links), lambda page: _describe(graph.reader, links[page]))


def _describe(reader: CatalogReader, links: Links) -> list[LinkInfo]:
    visible_scripts = zero_unless(reader.visible, links.script)
    known = reader.describe_by_id(np.concatenate([links.origin, visible_scripts, links.other]))
    rows = zip(
        links.origin.tolist(),
        links.script.tolist(),
        links.other.tolist(),
        links.effect.tolist(),
        strict=True,
    )
    return [
        LinkInfo(
            start=known[start],
            script=known.get(script, HIDDEN) if script else None,
            end=known[end],
            effect=Effect(effect).word,
        )
        for start, script, end, effect in rows
    ]


def edges_behind(
    reader: CatalogReader, start: int, end: int, via: int | None = None
) -> LazyList[EdgeInfo]:
    """The visible stored edges that one link sums up.

    Within each kind, edges with properties come first, since expressions are among those.
    """
    edges = reader.state.rows.edges
    positions = _edges_between(reader, reader.require(start), reader.require(end))
    is_visible = reader.can_see_ends(edges[positions])
    positions = positions[is_visible]
    if via:
        touched = np.stack([edges.start[positions], edges.end[positions], edges.via[positions]])
        touches_script = reader.state.rolls_up_to[touched] == reader.require(via)
        positions = positions[touches_script.any(axis=0)]
    order = np.lexsort((edges.properties[positions] == 0, edges.kind[positions]))
    ordered = ints(positions[order])
    return LazyList(len(ordered), lambda page: reader.describe_edges(ordered[page]))


def _edges_between(reader: CatalogReader, start: int, end: int) -> Ints:
    """The positions of the edges between two nodes. A term stands for the data it is mapped to."""
    start_meanings = meanings_of(reader, ints([start]))
    end_meanings = meanings_of(reader, ints([end]))
    starts = reader.descendants(np.append(start, start_meanings))
    ends = reader.descendants(np.append(end, end_meanings))
    joins_terms = len(start_meanings) > 0 or len(end_meanings) > 0
    steps = steps_between(graph_of(reader.snapshot), starts, ends, one_hop=not joins_terms)
    return np.unique(steps.edge[steps.edge != NO_ROW])
