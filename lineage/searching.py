"""Search, with the facets that need lineage as well as the catalog's own."""

from catalog.search import results
from catalog.search.facets import FACETS
from lineage.tags.facets import TagFacet
from lineage.tags.tagging import Holding, Tagging


def search(tagging: Tagging, typed: str) -> results.Results:
    by_tag = {
        "tag": TagFacet(tagging, (Holding.OWN, Holding.INHERITED)),
        "own": TagFacet(tagging, (Holding.OWN,)),
        "inherited": TagFacet(tagging, (Holding.INHERITED,)),
    }
    return results.search(tagging.view, typed, {**FACETS, **by_tag})
