from catalog.read.grants import holder_named
from catalog.read.reader import CatalogReader
from catalog.write.grants import add_grant


def allow(catalog, holder, *names):
    """Grant a user or a group each of these entities."""
    for name in names:
        entity = CatalogReader.unrestricted().describe_one(catalog.id(name))
        add_grant(holder_named(holder), entity, by="a test")
