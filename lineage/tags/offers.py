"""Edges where a tag could probably stop. A person decides: a hash can be reversed."""

import re

import numpy as np

from catalog.arrays import Ints, ints, mask_of, match_rows
from catalog.batch.properties import decode
from catalog.database.texts import texts_by_id
from catalog.properties import PropertySet
from catalog.vocabulary import MASKING, EdgeKind, Role
from lineage.flows.links import one_hop
from lineage.tags.entity_tags import EntityTags
from lineage.tags.propagation import Holding

_CALL = re.compile(r"([A-Za-z_][\w.]*)\s*\(")
_LOOKS = {
    "hashing": re.compile(r"hash|^(md[245]|sha\d*|crc32|hmac|digest|checksum)(_|$)|fingerprint"),
    "masking": re.compile(r"mask|redact|anonymi|pseudonymi|tokeni[sz]e|obfuscat|(?<!de)encrypt"),
    "counting": re.compile(r"^(approx_)?count(_|if$|$)"),
}


def looks_like(expression: str) -> str | None:
    functions = [name.lower().rpartition(".")[2] for name in _CALL.findall(expression[:10_000])]
    return next(
        (look for look, pattern in _LOOKS.items() if any(map(pattern.search, functions))), None
    )


def look_of(facts: PropertySet) -> str | None:
    """A producer's own word counts for more than a guess from the expression."""
    return "masking" if facts.named(MASKING) else looks_like(facts.expression)


def edges_to_offer(tagging: EntityTags, tag: int) -> Ints:
    """Rows of the ledger, along which the tag flows through such an expression."""
    reader, edges = tagging.reader, tagging.reader.state.rows.edges
    holds = (
        mask_of(tagging.holders(tag, Holding.OWN, Holding.INHERITED), len(reader.visible))
        & reader.visible
    )
    rows = np.flatnonzero(edges.properties)
    rows = rows[
        holds[edges.start[rows]]
        & holds[edges.end[rows]]
        & reader.state.edge_is_live[rows]
        & (edges.kind[rows] == EdgeKind.DIRECT)
    ]
    blocks = tagging.spreads.blocks_of(tag)
    rows = rows[match_rows([edges.start[rows], edges.end[rows]], [blocks.start, blocks.entity]) < 0]
    texts = texts_by_id(edges.properties[rows])
    telling = [text for text, value in texts.items() if look_of(PropertySet(decode(value)))]
    rows = rows[np.isin(edges.properties[rows], telling)]
    # No offer for an edge into a script if the tag already stops where that script writes.
    ends, is_process = np.unique(edges.end[rows]), reader.state.role == Role.PROCESS
    onward = one_hop(reader, ends, ends, upstream=False)
    goes_on = onward.origin[holds[onward.other] & ~is_process[onward.other]]
    return ints(rows[~is_process[edges.end[rows]] | np.isin(edges.end[rows], goes_on)])
