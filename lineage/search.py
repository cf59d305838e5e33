"""Search, with the facets that need lineage as well as the catalog's own."""

from catalog.read.search import results
from catalog.read.search.attribute_facets import attribute_facets
from catalog.read.search.facets import FACETS, Facet
from catalog.types.tree import TypeTree
from lineage.tags.entity_tags import EntityTags
from lineage.tags.facets import TagFacet
from lineage.tags.propagation import Holding


def search(tagging: EntityTags, typed: str) -> results.SearchResults:
    by_tag = {
        "tag": TagFacet(tagging, (Holding.OWN, Holding.INHERITED)),
        "own": TagFacet(tagging, (Holding.OWN,), "Own tags"),
        "inherited": TagFacet(tagging, (Holding.INHERITED,), "Inherited tags"),
    }
    facets: dict[str, Facet] = {
        "type": FACETS["type"],
        **by_tag,
        **attribute_facets(TypeTree()),
        **FACETS,
    }
    return tagging.reader.search(typed, facets)
