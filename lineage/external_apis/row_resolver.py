"""An entity tree that is read from rows, one name or id at a time."""

from catalog.read.lookup import RowLookup
from catalog.read.reader import CatalogReader
from catalog.read.rows import RowReader
from lineage.formats.resolver import EntityNode, EntityResolver


class RowResolver(EntityResolver):
    """With a reader, a name finds only what its user may know of. An id finds anything."""

    def __init__(self, reader: CatalogReader | None) -> None:
        self.rows = RowReader()
        super().__init__(RowLookup(self.rows, reader))

    def living(self, entity: int) -> EntityNode | None:
        """The node of the entity with this id, if it lives."""
        self.rows.load([entity])
        return self.stored(entity) if self.rows.is_alive(entity) else None
