"""Offers a block on each edge whose expression seems to anonymise a tagged value.

A person decides whether to set it, since a hash can be reversed.
"""

import re
from dataclasses import dataclass

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, ints, mask_of, match_rows
from catalog.database.texts import texts_by_id
from catalog.properties import PropertySet
from catalog.read.edges import EdgeInfo
from catalog.read.reader import CatalogReader
from catalog.read.redaction import readable_expressions
from catalog.vocabulary import MASKING, EdgeKind, Role
from lineage.flows.links import one_hop
from lineage.tags.entity_tags import EntityTags
from lineage.tags.holders import Holding

_CHARACTERS_READ = 10_000
_FUNCTION_CALL = re.compile(r"([A-Za-z_][\w.]*)\s*\(")
_ANONYMISING_FUNCTIONS = {
    "hashing": re.compile(r"hash|^(md[245]|sha\d*|crc32|hmac|digest|checksum)(_|$)|fingerprint"),
    "masking": re.compile(r"mask|redact|anonymi|pseudonymi|tokeni[sz]e|obfuscat|(?<!de)encrypt"),
    "counting": re.compile(r"^(approx_)?count(_|if$|$)"),
}


@dataclass(frozen=True)
class Offer:
    edge: EdgeInfo
    anonymisation: str  # "hashing", "masking" or "counting"


def anonymisation_in(expression: str) -> str | None:
    """How an expression seems to anonymise its input, judging by the functions that it calls."""
    calls = _FUNCTION_CALL.findall(expression[:_CHARACTERS_READ])
    functions = [name.lower().rpartition(".")[2] for name in calls]
    for anonymisation, pattern in _ANONYMISING_FUNCTIONS.items():
        if any(map(pattern.search, functions)):
            return anonymisation
    return None


def anonymisation_of(properties: PropertySet) -> str | None:
    """How an edge anonymises: as its producer says, or else as its expression suggests."""
    return "masking" if properties.named(MASKING) else anonymisation_in(properties.expression)


def edges_to_offer(entity_tags: EntityTags, tag: int) -> Ints:
    """The unblocked edges that carry the tag and anonymise it, in code that the user may read.

    They are given by their positions in `state.rows.edges`.
    """
    reader = entity_tags.reader
    edges = reader.state.rows.edges
    holders = entity_tags.holders(tag, Holding.OWN, Holding.INHERITED)
    is_holder = mask_of(holders, len(reader.visible)) & reader.visible

    positions = np.flatnonzero(edges.properties)
    positions = positions[
        is_holder[edges.start[positions]]
        & is_holder[edges.end[positions]]
        & reader.state.edge_is_live[positions]
        & (edges.kind[positions] == EdgeKind.DIRECT)
    ]
    blocks = entity_tags.propagation.blocks_of(tag)
    ends = [edges.start[positions], edges.end[positions]]
    positions = positions[match_rows(ends, [blocks.start, blocks.entity]) == NO_ROW]
    positions = positions[_anonymises(edges.properties[positions])]
    if len(positions):
        positions = positions[readable_expressions(reader, positions)]
    return ints(positions[_leads_to_data(reader, edges.end[positions], is_holder)])


def _anonymises(property_texts: Ints) -> Mask:
    texts = texts_by_id(property_texts)
    found = [
        text_id for text_id, text in texts.items() if anonymisation_of(PropertySet.from_text(text))
    ]
    return np.isin(property_texts, found)


def _leads_to_data(reader: CatalogReader, ends: Ints, is_holder: Mask) -> Mask:
    """For each end of an edge, whether it is data, or a process that writes the tag to data."""
    is_process = reader.state.role == Role.PROCESS
    distinct = np.unique(ends)
    links = one_hop(reader, distinct, distinct, upstream=False)
    passing_it_on = links.origin[is_holder[links.other] & ~is_process[links.other]]
    leads_to_data: Mask = ~is_process[ends] | np.isin(ends, passing_it_on)
    return leads_to_data


def describe_offers(reader: CatalogReader, positions: Ints) -> list[Offer]:
    """Describe edges that `edges_to_offer` found."""
    if not len(positions):
        return []
    offers = []
    for edge in reader.describe_edges(positions):
        if anonymisation := anonymisation_of(edge.properties):
            offers.append(Offer(edge, anonymisation))
    return offers
