"""Searches the catalog, with filters by tag and by attribute beside the catalog's own."""

from catalog.read.search.attribute_facets import attribute_facets
from catalog.read.search.facets import FACETS, Facet
from catalog.read.search.results import SearchResults
from catalog.types.tree import TypeTree
from lineage.tags.entity_tags import EntityTags
from lineage.tags.facets import TagFacet
from lineage.tags.holders import Holding


def search(entity_tags: EntityTags, text: str) -> SearchResults:
    """Search as the user whose tags these are. Pages list the facets in the order given here."""
    facets: dict[str, Facet] = {
        "type": FACETS["type"],
        "tag": TagFacet(entity_tags, (Holding.OWN, Holding.INHERITED)),
        "own": TagFacet(entity_tags, (Holding.OWN,), "Own tags"),
        "inherited": TagFacet(entity_tags, (Holding.INHERITED,), "Inherited tags"),
        **attribute_facets(TypeTree()),
        **FACETS,
    }
    return entity_tags.reader.search(text, facets)
