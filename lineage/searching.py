"""Search, with the facets that need lineage as well as the catalog's own."""

from catalog.search import results
from catalog.search.attributes import attribute_facets
from catalog.search.facets import FACETS, Divider
from catalog.types.tree import TypeTree
from lineage.tags.facets import TagFacet
from lineage.tags.spreads import Holding
from lineage.tags.tagging import Tagging


def search(tagging: Tagging, typed: str) -> results.Results:
    by_tag = {
        "tag": TagFacet(tagging, (Holding.OWN, Holding.INHERITED)),
        "own": TagFacet(tagging, (Holding.OWN,), "Own tags"),
        "inherited": TagFacet(tagging, (Holding.INHERITED,), "Inherited tags"),
    }
    facets: dict[str, Divider] = {
        "type": FACETS["type"],
        **by_tag,
        **attribute_facets(TypeTree()),
        **FACETS,
    }
    return results.search(tagging.view, typed, facets)
