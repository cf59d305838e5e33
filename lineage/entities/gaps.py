"""The gaps of one entity."""

from catalog.read.gaps.answers import Gaps
from catalog.read.reader import CatalogReader


def gaps_of(reader: CatalogReader, entity: int) -> Gaps:
    """The gaps that concern the entity or anything below it, and those that lie in it."""
    inside = reader.descendants([entity])
    return reader.gaps_concerning(inside, within=inside)
