"""Finds the columns that hold nothing but what some other columns hold."""

import re

import numpy as np

from catalog.arrays import Groups, Ints, Mask, ints, mask_of
from catalog.properties import PropertySet
from catalog.snapshot.loader import Snapshot
from catalog.vocabulary import EdgeKind

_NAME = r"""(?:\w+|"[^"]+"|`[^`]+`|\[[^\]]+\])"""
_BARE_COLUMN = re.compile(rf"\s*(?:{_NAME}(?:\.{_NAME})*(?:\s+AS\s+{_NAME})?\s*)?", re.IGNORECASE)


def with_plain_copies(snapshot: Snapshot, columns: Ints) -> Ints:
    """These columns, and all whose every input is one of them or such a copy, taken unchanged."""
    if not len(columns):
        return columns
    state = snapshot.state
    size = len(state.alive)
    edges = state.rows.edges[state.edge_is_live & (state.rows.edges.kind == EdgeKind.DIRECT)]
    is_given = mask_of(columns, size)
    edges = edges[~is_given[edges.end]]
    is_reached = _reached(columns, edges.start, edges.end, size)

    edges = edges[is_reached[edges.end]]
    texts = snapshot.texts(np.unique(edges.properties))
    computing = [text_id for text_id, text in texts.items() if _computes(text)]
    adds_more = ~is_reached[edges.start] | np.isin(edges.properties, computing)
    ports = np.unique(edges.end)
    merged = snapshot.properties(ports)  # a scanner may put the expression on a port
    port_computes = np.array(list(map(_computes, merged.texts)), np.bool_)[merged.of_entity]
    mixed = np.append(edges.end[adds_more], ports[port_computes])
    return ints(np.flatnonzero(is_reached & ~_reached(mixed, edges.start, edges.end, size)))


def _computes(properties: str) -> bool:
    return not _BARE_COLUMN.fullmatch(PropertySet.from_text(properties).expression)


def _reached(origins: Ints, starts: Ints, ends: Ints, size: int) -> Mask:
    """The origins, and all that these edges lead to from them."""
    by_start = Groups.by(starts, size)
    is_reached = mask_of(origins, size)
    frontier = np.unique(origins)
    while len(frontier):
        following = ends[by_start.of(frontier)]
        frontier = np.unique(following[~is_reached[following]])
        is_reached[frontier] = True
    return is_reached
