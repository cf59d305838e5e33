"""Scans whose statements are named for their lines, as Manta's are.

Each entity has a property `is`, which says what it truly is, whatever it is called.
"""

from dataclasses import dataclass

from catalog.batch.builder import BatchBuilder
from catalog.read.reader import CatalogReader


@dataclass(frozen=True)
class Statement:
    truth: str
    copies: tuple[str, ...]  # each as "a.x > b.x"
    kind: str = "INSERT"
    within: str = ""  # the kind of a block round it


class Scan(BatchBuilder):
    """One script, with a statement on every tenth line. `tables` gives each its present name."""

    def __init__(self, statements, first_line=10, tables=None, columns=()):
        super().__init__()
        self.top = self.provider("P")
        self.rows = {}
        self._tables = tables or {}
        for column in columns:
            self.data(column)
        script = self.entity(self.top, "load.sql", "Script", {"is": "script"})
        block = self.entity(script, f"<{first_line - 5},1>BLOCK", "Block", {"is": "block"})
        for position, statement in enumerate(statements):
            self._add(statement, block, first_line + 10 * position)

    def data(self, name):
        if name not in self.rows:
            table, _, column = name.partition(".")
            place = (
                (self.data(table), column) if column else (self.top, self._tables.get(name, name))
            )
            self.rows[name] = self.entity(*place, "Column" if column else "Table", {"is": name})
        return self.rows[name]

    def _add(self, statement, parent, line):
        if statement.within:
            parent = self.entity(parent, f"<{line - 1},1>{statement.within}", "Block")
        name = f"<{line},3>{statement.kind}"
        row = self.entity(parent, name, statement.kind, {"is": statement.truth})
        for number, copy in enumerate(statement.copies, 1):
            start, end = copy.split(" > ")
            column = end.partition(".")[2]
            truth = {"is": f"{statement.truth}/{column}"}
            port = self.entity(row, f"{number} {column}", "ColumnFlow", truth)
            self.edge(self.data(start), port)
            self.edge(port, self.data(end))


def truths():
    """What each living entity truly is, by its id."""
    reader = CatalogReader.unrestricted()
    properties = reader.properties(reader.visible.nonzero()[0])
    return {
        entity: each.values["is"][0] for entity, each in properties.items() if "is" in each.values
    }


def true_id(truth):
    return next(entity for entity, found in truths().items() if found == truth)
