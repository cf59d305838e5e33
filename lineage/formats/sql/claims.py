"""What was read from SQL, as claims on the catalog's tree."""

from catalog.vocabulary import (
    DATA_TYPE,
    DESCRIPTION,
    DROPPED,
    ERROR,
    POSITION,
    SOURCE_CODE,
    WARNING,
    Role,
)
from lineage.formats.resolver import EntityNode
from lineage.formats.sql.dialects import Qualified
from lineage.formats.sql.links import End, Link
from lineage.formats.sql.model import Column, Script, Table
from lineage.formats.sql.warehouse import Home, Warehouse
from lineage.formats.tree_batch import TreeBatchBuilder


class Claims:
    def __init__(self, warehouse: Warehouse, home: Home) -> None:
        self.batch = TreeBatchBuilder(home.resolver)
        self._warehouse, self._home, self._resolver = warehouse, home, home.resolver
        self._scripts: dict[Script, EntityNode] = {}

    def add_script(self, script: Script, place: EntityNode, *, is_shown: bool = True) -> None:
        self._scripts[script] = place
        faults, doubts = (
            [f"Line {line}: {message}" for line, message in sorted(found)]
            for found in (script.faults, script.doubts)
        )
        text = script.text if is_shown else ""
        self.batch.declare_along(place, {SOURCE_CODE: text, ERROR: faults, WARNING: doubts})

    def add_tables(self) -> None:
        for table in self._warehouse.tables:
            if not table.is_dropped:
                self._add_table(table)

    def add_links(self, links: list[Link]) -> None:
        reading = {link.end for link in links if isinstance(link.end, Script)}
        writing = {link.start for link in links if link.start is link.via}
        both = reading & writing  # what such a script only reads must not seem to be written

        def end_of(end: End, part: str) -> EntityNode:
            place = self.place_of(end)
            return (
                self._resolver.child(place, part, "Statement", Role.PROCESS)
                if end in both
                else place
            )

        for link in links:
            start, end = end_of(link.start, "constants"), end_of(link.end, "queries")
            is_inside = isinstance(link.start, Script) or isinstance(link.end, Script)
            via = None if is_inside else self._scripts[link.via]
            is_complete = link.is_complete and not (
                isinstance(link.start, Column) or isinstance(link.end, Column)
            )
            self.batch.edge(start, end, link.kind, link.properties, via=via, complete=is_complete)

    def place_of(self, end: End) -> EntityNode:
        if isinstance(end, Script):
            return self._scripts[end]
        if isinstance(end, Column):
            if end.place is None:
                table = self.place_of(end.table)
                end.place = self._resolver.column(table, end.name.text, exact=True)
                if end.table.is_dropped and end.is_declared:
                    self.batch.declare(end.place)
            return end.place
        if end.place is None:
            name, schema = end.parts[-1], self._container(end.parts[:-1])
            end.place = self._resolver.child(schema, name.text, end.type, Role.DATASET, exact=True)
            if end.is_dropped and end.is_declared:
                self.batch.declare_along(end.place, {DROPPED: "yes"})
        return end.place

    def _add_table(self, table: Table) -> None:
        if table.is_declared:
            place = self.place_of(table)
            place.type = table.type
            self.batch.declare_along(place, {DESCRIPTION: table.comment})
        elif table.comment:
            self.batch.describe(self.place_of(table), {DESCRIPTION: table.comment})
        for position, column in enumerate(table.columns, 1):
            said = {DATA_TYPE: column.data_type, DESCRIPTION: column.comment}
            if column.is_declared:
                order = str(position) if table.is_closed else ""
                self.batch.declare(self.place_of(column), said | {POSITION: order})
            elif column.comment:
                self.batch.describe(self.place_of(column), said)

    def _container(self, parts: Qualified) -> EntityNode:
        if not parts:
            return self._home.provider
        stored = [
            p for p in self._warehouse.stored_schemas(parts) if p.lies_in(self._home.provider)
        ]
        if len(stored) == 1:
            return stored[0]
        place = self._home.provider
        for depth, name in enumerate(parts, 1):
            type_name = "Schema" if depth == len(parts) else "Database"
            place = self._resolver.child(
                place, name.text, type_name, Role.CONTAINER, exact=name.is_exact
            )
        return place
