"""Makes a resolver from a reader."""

from catalog.read.lookup import SnapshotLookup
from catalog.read.reader import CatalogReader
from lineage.formats.resolver import EntityResolver


def resolver_for(reader: CatalogReader) -> EntityResolver:
    return EntityResolver(SnapshotLookup.for_reader(reader))
