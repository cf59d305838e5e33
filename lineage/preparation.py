"""Builds what answers rest on right after a write, so that its first reader need not wait."""

from catalog.read.gaps.index import gap_index_of
from catalog.read.reader import CatalogReader
from catalog.snapshot.owner_index import owner_index_of
from catalog.snapshot.postings import postings_of
from lineage.flows.graphs import graph_of
from lineage.needs.index import FlowFinder


def prepare_answers() -> None:
    """Build the graph and the indexes of the latest revision, unless they are cached."""
    snapshot = CatalogReader.unrestricted().snapshot
    graph_of(snapshot)
    gap_index_of(snapshot)
    FlowFinder(snapshot)  # this builds its index
    postings_of(snapshot)
    owner_index_of(snapshot)
